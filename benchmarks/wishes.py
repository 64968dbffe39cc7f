"""How well the embedded model tells a wish for a report, chart, export or routine from a question.

    python -m benchmarks.wishes

The wordings and their labels are model-written. Each is read on the demo shop, and no query is
written. A label is the kind, any suffix and style, and "+" if the data must be asked first.
"""

import time

from agent_ama.brief.briefer import Briefer
from agent_ama.chat.wish_phrases import plain_wish
from agent_ama.chat.wish_reader import WishReader
from agent_ama.conversation import Question, Recall
from agent_ama.models.choice import choose_model
from agent_ama.settings import Settings
from llm import close_llm, create_llm
from main import open_chat

WISHES = {
    "Make a one-page summary I can send to my boss": "report .docx one page",
    "Write this up as a Word report for the owner": "report .docx",
    "Put together a PowerPoint for Monday's sales meeting": "report .docx",
    "can I get all of this as a PDF?": "report .docx",
    "I need a write-up of what we found for the finance director": "report .docx",
    "Turn our findings into a web page": "report .html",
    "My manager wants a one-pager on this": "report .docx one page",
    "Could you prepare a report that I can forward to head office?": "report .docx",
    "make me a deck out of these answers": "report .docx",
    "Draft a memo with everything so far": "report .docx",
    "Excel report of the whole conversation, please": "report .xlsx",
    "Fais-moi un rapport Word avec tout ça": "report .docx",
    "Write a Word report on revenue by country": "report .docx +",
    "Can I have that in Excel?": "export .xlsx",
    "dump these rows to a csv": "export .csv",
    "I'd like to download this table": "export .xlsx",
    "Export it": "export .xlsx",
    "put the list in a file so I can work on it": "export .xlsx",
    "Give me the same thing as JSON for our developer": "export .json",
    "List the customers in Germany and save them as germany.csv": "export .csv +",
    "Send me a spreadsheet of all discontinued products": "export .xlsx +",
    "Pásalo a Excel": "export .xlsx",
    "I want to open this in Google Sheets": "export .xlsx",
    "chart monthly sales and send it as a PNG": "chart .png +",
    "Show me a funnel chart of orders by country": "chart funnel +",
    "Can I see that visually?": "chart",
    "that would look better as a pie": "chart pie",
    "I'd like a graph of freight by year": "chart +",
    "give me an image of this chart for my slides": "chart .png",
    "Save the plot": "chart .png",
    "How do orders trend by month? Draw it": "chart +",
    "export the graph as an SVG I can edit": "chart .svg",
    "a bar chart would help here": "chart bar",
    "Save these questions as a routine": "routine",
    "I want to rerun all this every Monday": "routine",
    "make this my weekly routine": "routine",
    "Keep these for next month's export": "routine",
    "Run the weekly routine": "run",
    "rerun my monthly questions on this file": "run",
    "time for the usual routine, go ahead": "run",
}
NEAR_MISSES = (
    "a report of sales by region",
    "export sales by country",
    "how many pies",
    "Who reports to the sales manager?",
    "Give me an aged debtors report by customer",
    "Which countries do we export to?",
    "What were our exports last year?",
    "How many rows are in this spreadsheet?",
    "Which customers have no email?",
    "How much did we save on freight in 2023?",
    "Give me a summary of orders by month",
    "Which products have a picture?",
    "Which songs are on the chart?",
    "How many orders did we send to France?",
    "Is there a product called apple pie?",
    "Which products have the word organic in their name?",
    "What is the big picture for revenue this year?",
    "How many routine orders came in last week?",
    "Show the sales report for March",
    "Which employees excel at selling?",
)


def main():
    settings = Settings()
    model = create_llm(choose_model("local", settings), settings)
    reader, seconds = WishReader(model, is_told=False), []
    with open_chat(model="local", store="ignore") as chat:
        briefer = Briefer(chat.profile(), 1_000, chat.knowledge, 8)

        def label(message):
            brief = briefer.brief(Question(message), Recall(), ())
            if not (wish := plain_wish(message)) and reader.goes_first(brief):
                started = time.monotonic()
                wish = reader.read(brief)
                seconds.append(time.monotonic() - started)
            parts = (wish.kind, wish.suffix, wish.style, "+" * bool(wish.subject)) if wish else ()
            return " ".join(filter(None, parts))

        try:
            for name, cases in (
                ("wishes", WISHES),
                ("near misses", dict.fromkeys(NEAR_MISSES, "")),
            ):
                right = 0
                for message, wanted in cases.items():
                    right += (got := label(message)) == wanted
                    if got != wanted:
                        print(f"  {message}: {got or 'question'}, not {wanted or 'question'}")
                print(f"{right} of {len(cases)} {name} read rightly", flush=True)
        finally:
            close_llm(model)
    median = sorted(seconds)[len(seconds) // 2]
    print(f"{len(seconds)} calls: the first {seconds[0]:.1f} s, the median {median:.1f} s")


if __name__ == "__main__":
    main()
