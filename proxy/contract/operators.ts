/** Named operators, on the operator channel. */
import { z } from 'zod';

export const MIN_PASSPHRASE = 8;

/** The error of a command that grants something, from a connection that is not signed in. */
export const SIGN_IN_NEEDED = -32_097;

export interface OperatorsView {
  /** Whether whatever grants needs a sign-in. */
  required: boolean;
  named: { name: string; fingerprint: string; signedIn: boolean }[];
}

/** The `token` resumes it on a new connection, within a few seconds of the last. */
export interface SignedIn {
  name: string;
  token: string;
}

const name = z.string().trim().max(200).normalize();
const credentials = z.object({ name, passphrase: z.string().max(1000) });
export type Credentials = z.output<typeof credentials>;

export const operatorCommands = {
  signIn: credentials,
  signOut: z.object({}),
  addOperator: z.object({
    name: name.regex(
      /^(?!.* via\b)[\p{L}\p{N}][\p{L}\p{M}\p{N} .'_@-]{0,39}$/u,
      "A name has 1 to 40 letters, digits, spaces or . ' _ @ - and not the word via",
    ),
    passphrase: credentials.shape.passphrase.min(
      MIN_PASSPHRASE,
      `A passphrase has at least ${MIN_PASSPHRASE} characters`,
    ),
  }),
  removeOperator: z.object({ name }),
  resetOperators: z.object({}),
};

export interface OperatorResults {
  signIn: SignedIn;
  /** The first operator is signed in by being added, as is one who changes their own passphrase. */
  addOperator: SignedIn | null;
}
