"""What the user sees before the first question: the greeting, and the first run's one choice."""

from collections.abc import Callable, Sequence
from functools import partial
from getpass import getpass

from agent_ama.analysis import first_look
from agent_ama.errors import AmbiguityError, ModelError, StoreError
from agent_ama.models.catalogue import GB
from agent_ama.models.choice import (
    GROQ_KEYS_PAGE,
    EmbeddedChoice,
    HostedChoice,
    ModelChoice,
    choose_model,
    is_well_formed_key,
)
from agent_ama.settings import Settings
from agent_ama.sources.read_only import Database
from agent_ama.store.store import Store
from agent_ama.support.text import listed, shorten
from agent_ama.terminal.screen import Screen

MAX_PLAIN_NOTES, MAX_PREVIEWS = 8, 2


def open_data(screen: Screen, opener: Callable[[dict[str, str]], Database]) -> Database:
    """Open it with progress, asking about any file that can be read in two ways."""
    answers: dict[str, str] = {}
    while True:
        try:
            database = screen.run(partial(opener, answers))
            break
        except AmbiguityError as ambiguity:
            answers[ambiguity.option] = settle(screen, ambiguity)
    schema = database.schema()
    for note in schema.notes:
        # Among many files, those read without a remark go without saying.
        if len(schema.notes) <= MAX_PLAIN_NOTES or note not in schema.routine_notes:
            screen.say(note, "dim")
    return database


def settle(screen: Screen, ambiguity: AmbiguityError) -> str:
    """The user's choice. With none, or nobody to ask, the ambiguity is raised."""
    meanings = [text[0].upper() + text[1:] for text in ambiguity.choices.values()]
    chosen = screen.choose(ambiguity.question, meanings) if screen.interactive else None
    if chosen is None:
        raise ambiguity
    return list(ambiguity.choices)[chosen]


def greet(
    screen: Screen, database: Database, models: Sequence[ModelChoice], *, private: bool
) -> None:
    screen.say("Welcome to Agent-AMA. Ask anything about your data; it is only ever read.", "bold")
    introduce_data(screen, database)
    introduce_models(screen, models, private=private)
    screen.say("Type a question, /help, or exit.\n", "dim")


def introduce_data(screen: Screen, database: Database) -> None:
    schema, sizes = database.schema(), first_look.row_counts(database)
    screen.say(f"Database: {database.name} ({first_look.summary(schema, sizes)})")
    if unreadable := schema.unreadable:
        screen.say(
            f"Left out, as they cannot be read safely: {shorten(listed(unreadable), 150)}", "dim"
        )
    _show_readings(screen, database)
    if not (schema.tables and _is_new(database)):
        return
    dated = [
        (t.table.name, t.event_date) for t in first_look.main_tables(schema, sizes) if t.event_date
    ]
    if dated and sizes:  # With no sizes, even counting was too slow to wait for.
        dates = database.probe(first_look.span_sql(database, *dated[0]), first_look.AT_A_GLANCE)
        if span := first_look.span_in(dates):
            screen.say(span)
    if first_look.are_suggestions_wanted() and (questions := first_look.suggestions(schema, sizes)):
        screen.say("\n  ".join(["You could ask:", *questions]))
    screen.say("/overview says more about the data, and /quality looks for faults in it.", "dim")


def _show_readings(screen: Screen, database: Database) -> None:
    """Only the user can tell whether a sheet that is no plain table was read as it was meant."""
    tables = [
        t for t in database.known_schema.tables if t.sheet and not (t.is_derived or t.describes)
    ]
    if not (untidy := [table for table in tables if table.sheet and not table.sheet.is_plain]):
        return
    from agent_ama.terminal.preview import glimpse  # Plain data need not wait for its imports.

    for table in untidy[:MAX_PREVIEWS]:
        screen.draw_aside(*glimpse(database, table, screen.width))
    command = "/read TABLE" if tables[1:] else "/read"
    rest = [table.name for table in untidy[MAX_PREVIEWS:]]
    also = f" Look at {shorten(listed(rest), 150)} too." if rest else ""
    screen.say(f"If that is not right, {command} sets the header, the range or the rows.{also}")


def _is_new(database: Database) -> bool:
    try:
        return not Store(Settings().store_path, database.identity).threads()
    except StoreError:  # The first turn will say what is wrong with the store.
        return True


def introduce_models(screen: Screen, models: Sequence[ModelChoice], *, private: bool) -> None:
    screen.say(f"Model: {'; failing that, '.join(model.title for model in models)}")
    hosts = list(dict.fromkeys(m.host for m in models if isinstance(m, HostedChoice)))
    sent = (
        "What you type and the names of tables and columns"
        if private
        else "Your questions, table and column names, some stored values and rows of each result"
    )
    going = (
        f"{sent} go to {listed(hosts, 'or')}, and nowhere else."
        if hosts
        else "Nothing leaves this computer."
    )
    if private and hosts:
        going += " No stored value is sent."
    screen.say(f"Your data: {going}")


def make_ready(
    screen: Screen, model: ModelChoice, settings: Settings, *, offer_groq: bool
) -> ModelChoice:
    """Fetch the embedded model if it is not here yet, unless the user would rather give a key."""
    if not isinstance(model, EmbeddedChoice) or model.path.exists():
        return model
    screen.say(_download_notice(model))
    if offer_groq and screen.interactive and (key := _ask_for_key(screen)):
        screen.say(f"Your key is saved in {settings.save('GROQ_API_KEY', key)}.\n")
        return choose_model("groq", settings)
    from agent_ama.models.embedded.install import install  # Only a first run pays for httpx.

    screen.run(partial(install, model, settings))
    return model


def _download_notice(model: EmbeddedChoice) -> str:
    start = f"Agent-AMA needs to download the model {model.name} from Hugging Face, once"
    end = f"It is kept in {model.path.parent}, and needs no network afterwards."
    if not (known := model.known):
        return f"{start}. {end}"
    converted = (
        f"{known.checkpoint_bytes / GB:.1f} GB, converted here to {known.model_bytes / GB:.1f} GB"
    )
    if known.ready:
        size = f"{known.model_bytes / GB:.1f} GB"
        return f"{start}: {size} (where the ready file is not served, {converted}). {end}"
    return f"{start}: {converted}. {end}"


def _ask_for_key(screen: Screen) -> str:
    screen.say(
        "\nOr use Groq, which is quicker and needs no download. "
        f"Keys are free at {GROQ_KEYS_PAGE}. "
        "Your questions and parts of your data then go to Groq."
    )
    while True:
        try:
            key = getpass(
                "Paste a Groq key (it stays hidden), or press Enter to download: "
            ).strip()
        except EOFError:
            key = "exit"
        if key.lower() in ("exit", "quit"):
            raise ModelError("Nothing was downloaded. Start again when you are ready.")
        if not key or (key.startswith("gsk_") and is_well_formed_key(key)):
            return key
        screen.say("That is not a Groq key; those start with gsk_.", "bold")
