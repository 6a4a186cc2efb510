import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { VERSION } from "../version.ts";

/** Sends spans where OpenTelemetry's own variables say. Disposing sends the last ones. */
export function exportSpans(): AsyncDisposable {
  const service = resourceFromAttributes({ "service.name": "drover", "service.version": VERSION });
  const provider = new NodeTracerProvider({
    resource: service.merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  provider.register();
  // A collector that is down must not fail the shutdown.
  return { [Symbol.asyncDispose]: () => provider.shutdown().catch(() => {}) };
}
