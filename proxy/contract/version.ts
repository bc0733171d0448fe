import manifest from '../../package.json' with { type: 'json' };

export const VERSION = manifest.version;

/** A host outlives an upgrade for as long as anyone is connected, and would go on applying its old controls. */
export function refuseOlderHost(hostVersion: string | undefined): void {
  // Loading the collator takes several milliseconds of every start.
  if (hostVersion === VERSION) return;
  if (hostVersion && hostVersion.localeCompare(VERSION, 'en', { numeric: true }) >= 0) return;
  throw new Error(
    `This config's host is still running from an older Interlock (${hostVersion ?? '0.2.0 or earlier'}; this is ${VERSION}). ` +
      'Close its clients and its console, then start again.',
  );
}
