import { hash } from 'node:crypto';
import { relative, sep } from 'node:path';
import { IMPLEMENTATION } from '../revisions/protocol.ts';
import { SCAN_RULES, type Scan } from './scan.ts';
import { labelOf } from './tools.ts';

const LEVELS = { high: 'error', medium: 'warning', low: 'note' };

/** SARIF 2.1.0. Code-scanning services need a file for each result: the config, or else the server's name. */
export function sarifOf({ findings, servers }: Scan, configPath?: string): object {
  const uriOf = (server: string) =>
    (configPath ? relative('.', configPath).split(sep) : [server]).map(encodeURIComponent).join('/');
  const rules = Object.entries(SCAN_RULES).map(([id, text]) => ({ id, shortDescription: { text } }));
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    level: LEVELS[finding.severity],
    // A viewer reads brackets in a message as a link.
    message: { text: `${labelOf(finding)}: ${finding.message}`.replace(/[\\[\]]/g, '\\$&') },
    locations: [
      {
        physicalLocation: { artifactLocation: { uri: uriOf(finding.server) }, region: { startLine: 1 } },
        logicalLocations: [{ fullyQualifiedName: labelOf(finding) }],
      },
    ],
    partialFingerprints: { 'finding/v1': hash('sha256', `${finding.rule} ${labelOf(finding)} ${finding.message}`) },
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { ...IMPLEMENTATION, rules } },
        invocations: [{ executionSuccessful: servers.every(({ scanned }) => scanned) }],
        results,
      },
    ],
  };
}
