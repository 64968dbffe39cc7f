"""The words for people, and for what is kept about them. They match spoken names."""

import re

PEOPLE = re.compile(
    r"\b(person|people|employee|emp|staff|worker|candidate|applicant|patient|student|pupil|member|"
    r"user|guest|donor|customer|client|contact|tenant|passenger|volunteer|subscriber)s?$"
)
NAMES = re.compile(r"^((first|last|full|given|family|sur|fore|f|l) ?name|name|first|last)$")
PERSONAL = re.compile(
    r"\b(salary|salaries|wages?|pay|bonus|compensation|e ?mail|phone|mobile|address|birth\w*|dob|"
    r"age|gender|sex|race|ethnicity|marital|ssn|diagnosis)\b"
)
