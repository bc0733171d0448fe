import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-http';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { TelemetrySettings } from '../config/settings/gateway.ts';
import type { LogEntry } from '../contract/records.ts';

const METRICS_INTERVAL_MS = 15_000;
const EXPORT_TIMEOUT_MS = 2000;

/** Turns the log's entries into a span for each call, and metrics. Arguments and results never leave. */
export function exportTelemetry({ endpoint, service_name, headers }: TelemetrySettings) {
  const resource = resourceFromAttributes({ 'service.name': service_name });
  const at = (path: string) => ({
    url: `${endpoint.replace(/\/$/, '')}/v1/${path}`,
    headers,
    timeoutMillis: EXPORT_TIMEOUT_MS,
  });
  const traces = new BasicTracerProvider({
    resource,
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(at('traces')))],
  });
  const reader = new PeriodicExportingMetricReader({
    exporter: new OTLPMetricExporter(at('metrics')),
    exportIntervalMillis: METRICS_INTERVAL_MS,
  });
  const metrics = new MeterProvider({ resource, readers: [reader] });
  const tracer = traces.getTracer('interlock');
  const meter = metrics.getMeter('interlock');
  const durations = meter.createHistogram('interlock.call.duration', { unit: 'ms' });
  const events = meter.createCounter('interlock.events');
  const open = new Map<string, LogEntry>();

  return {
    observe(entry: LogEntry): void {
      const { call_id, phase, event } = entry;
      if (event) events.add(1, { 'interlock.event': event });
      if (!call_id) return;
      const call = { ...open.get(call_id), ...entry };
      open.set(call_id, call);
      if (phase !== 'response') return;
      open.delete(call_id);
      const { server, tool, decision, outcome, rule_id, client, approver, duration_ms = 0 } = call;
      const dimensions = { 'interlock.server': server, 'interlock.decision': decision, 'interlock.outcome': outcome };
      durations.record(duration_ms, dimensions);
      const attributes = {
        ...dimensions,
        'interlock.call_id': call_id,
        'interlock.rule_id': rule_id,
        'interlock.client': client,
        'interlock.approver': approver,
      };
      const span = tracer.startSpan(`${server} ${tool}`, {
        kind: SpanKind.SERVER,
        startTime: Date.now() - duration_ms,
        attributes,
      });
      if (outcome === 'failed' || outcome === 'unknown') span.setStatus({ code: SpanStatusCode.ERROR });
      span.end(Date.now());
    },
    close: () => Promise.allSettled([traces.shutdown(), metrics.shutdown()]),
  };
}
