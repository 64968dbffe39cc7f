"""With `--trace` and an OTLP endpoint: a span for each question, and one for each of its steps.

Spans carry times, tokens and statuses, but no question, query or value.
"""

import time
from importlib.util import find_spec

from agent_ama.errors import AmaError
from agent_ama.events import Answer, Step
from agent_ama.settings import Settings

INSTALL = "python -m pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http"
_SPAN_NAMES = {"thought": "chat", "observation": "execute_tool"}


def endpoint(settings: Settings) -> str:
    base = settings.get("OTEL_EXPORTER_OTLP_ENDPOINT").rstrip("/")
    return settings.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or (base and f"{base}/v1/traces")


class Spans:
    def __init__(self, url: str) -> None:
        if not (find_spec("opentelemetry") and find_spec("opentelemetry.exporter")):
            raise AmaError(f"Sending spans needs two more packages. Install them with: {INSTALL}")
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        self._provider = TracerProvider(resource=Resource({"service.name": "agent-ama"}))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=2)))
        self._ended: list[tuple[Step, int]] = []

    def note(self, event: Step | Answer) -> None:
        from opentelemetry.trace import set_span_in_context

        now = time.time_ns()
        if isinstance(event, Step):
            if event.kind in _SPAN_NAMES:
                self._ended.append((event, now))
            return
        tracer, began = self._provider.get_tracer("agent-ama"), now - int(event.seconds * 1e9)
        facts: dict[str, str | int] = {
            "ama.status": event.status,
            "ama.model_calls": event.model_calls,
        }
        question = tracer.start_span("invoke_agent", attributes=facts, start_time=began)
        for step, ended in (pair for pair in self._ended if pair[1] >= began):
            tracer.start_span(
                _SPAN_NAMES[step.kind],
                set_span_in_context(question),
                attributes={"gen_ai.usage.input_tokens": step.tokens} if step.tokens else {},
                start_time=ended - int(step.seconds * 1e9),
            ).end(ended)
        question.end(now)
        self._ended.clear()

    def close(self) -> None:
        self._provider.shutdown()
