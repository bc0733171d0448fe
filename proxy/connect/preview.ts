/** What an import will change, in the words that both the terminal and the console show. */

import { CLIENT_FOLDER } from '../../common/variables.ts';
import type { Settings } from '../config/schema.ts';
import type { ImportPreview } from '../contract/connect.ts';
import type { Moved } from './import.ts';

const listed = (names: string[]) => names.join(', ');

export function describeServer(moved: Moved, client: string): ImportPreview['servers'][number] {
  const { label, server, clashes, settings, saved, passedOn, autoApproved, project } = moved;
  const values = Object.keys(saved).length;
  const folder = settings.cwd?.replace(`\${${CLIENT_FOLDER}}`, "the calling client's folder");
  const notes = [
    clashes && 'Its name is taken, so it gets this one.',
    settings.cmd ? `Runs ${settings.cmd.join(' ')} in ${folder}.` : `Connects to ${settings.url}.`,
    settings.url && !settings.headers && `If it uses OAuth, log in again: ${client}'s login does not move.`,
    project && moved.path.length > 2 && 'It served only that project, and will be reached from all.',
    values > 0 &&
      `${values === 1 ? 'A value that may be a secret moves' : `${values} values that may be secrets move`} to variables.json.`,
    Object.keys(passedOn).length > 0 &&
      `Only ${client} can fill in ${listed(
        Object.values(passedOn)
          .flatMap((value) => value.match(/\$\{[^}:]*(?::[^-][^}]*)?/g) ?? [])
          .map((start) => `${start}}`),
      )}, so it will not start for other clients.`,
    autoApproved.length > 0 &&
      `Its auto-approval of ${listed(autoApproved)} is not carried over. If one of them asks, choose Always allow.`,
  ];
  return {
    name: label,
    as: server,
    clashes,
    notes: notes.filter((note) => typeof note === 'string' && note !== '') as string[],
  };
}

/** `others` are the clients that already start this config. */
export function describeEffects({ rules, mode }: Settings, others: string[]): string[] {
  const ids = (action: string) => rules.filter((rule) => rule.action === action).map(({ id }) => id);
  const [allowing, denying] = [ids('allow'), ids('deny')];
  return [
    mode === 'ask'
      ? 'Their calls will run without asking if they read, edit local data or browse a trusted host. Others, such as commands and deletions, will ask.'
      : 'Every call to them will ask for approval, until you allow its tool.',
    ...(allowing.length ? [`A call that matches one of these rules runs without asking: ${listed(allowing)}.`] : []),
    ...(denying.length ? [`A call that matches one of these rules is refused: ${listed(denying)}.`] : []),
    others.length
      ? `${listed(others)} will reach them too, as will any other client that starts this config.`
      : 'Any client that starts this config will reach them too. No other is set up for all projects.',
  ];
}
