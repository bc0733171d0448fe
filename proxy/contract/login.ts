/** Logins to remote servers, on the operator channel. No token ever travels on it. */
import { z } from 'zod';

const server = z.object({ server: z.string() });

export const loginCommands = {
  /** Answers with the page to visit. It ends this operator's earlier attempt for the server. */
  beginLogin: server,
  /** Answers once the browser has come back and the login is stored. */
  finishLogin: server,
  logOut: server,
};

export interface LoginResults {
  beginLogin: { address: string };
}
