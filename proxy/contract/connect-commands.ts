/** Setting up clients, on the operator channel. Apart from their types, which the command line loads without zod. */
import { z } from 'zod';
import { CLIENT_IDS, type ClientView, type Connected, type ImportPreview, type Undone } from './connect.ts';

const client = z.object({ client: z.enum(CLIENT_IDS) });
const renaming = client.extend({ renames: z.record(z.string(), z.string()).optional() });

export const connectCommands = {
  listClients: z.object({}),
  previewImport: renaming,
  /** With the `digest` of a preview, it imports exactly what that showed, or nothing. */
  connectClient: renaming.extend({ importServers: z.boolean(), digest: z.string().optional() }),
  undoConnect: client,
};

export interface ConnectResults {
  listClients: ClientView[];
  previewImport: ImportPreview;
  connectClient: Connected;
  undoConnect: Undone;
}
