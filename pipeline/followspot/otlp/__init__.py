"""OpenTelemetry traces: a request gives spans, and the spans of tools give events."""
