import { CircleCheck, CircleDashed, CircleEllipsis, CircleX, ClockAlert } from 'lucide-react';
import { nameAmong } from '../../proxy/contract/operator.ts';
import type { ServerView } from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { counted, shortTime } from '../ui/words.ts';
import { Login } from './Login.tsx';

const HEALTH = {
  idle: [CircleDashed, 'Starts when a client connects', 'muted'],
  starting: [CircleEllipsis, 'Starting', 'muted'],
  running: [CircleCheck, 'Running', 'muted'],
  unresponsive: [ClockAlert, 'Not answering', 'fault'],
  failed: [CircleX, 'Failed', 'fault'],
} as const;

const isTroubled = ({ problem, crashes }: ServerView) => Boolean(problem ?? crashes);

/** Servers in trouble get a row each, and the rest share a line. */
export function Health({ servers }: { servers: ServerView[] }) {
  const well = servers.filter((server) => !isTroubled(server));
  return (
    <section className="health" aria-label="Health">
      {servers.filter(isTroubled).map((server) => (
        <Trouble key={server.name} server={server} />
      ))}
      {well.length > 0 && (
        <ul>
          {well.map((server) => (
            <li key={server.name} className="row" aria-label={`Health of ${visible(server.name)}`}>
              <strong>{visible(server.name)}</strong> <Status server={server} />
              <Login server={server} />
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

function Status({ server: { status, copies } }: { server: ServerView }) {
  const [Icon, label, tone] = HEALTH[status];
  const alike = copies.filter((copy) => copy.status === status).length;
  return (
    <span className={`status ${tone}`}>
      <Icon />
      {label}
      {alike < copies.length && ` for ${alike} of ${counted(copies.length, 'client')}`}
    </span>
  );
}

function Trouble({ server }: { server: ServerView }) {
  const { name, problem, copies, crashes, stderr } = server;
  const connected = useConnected();
  const clients = useHost(({ state }) => state?.clients) ?? [];
  const troubled = copies.filter((copy) => copy.problem);
  const lines = [...new Set(troubled.map((copy) => copy.problem))].map((said) => {
    const alike = troubled.filter((copy) => copy.problem === said);
    if (alike.length === copies.length) return said;
    const users = clients.filter(({ id }) => alike.some((copy) => copy.clients.includes(id)));
    return `For ${users.map((client) => nameAmong(client, clients)).join(', ')}: ${said}`;
  });
  if (problem && copies.length === 0) lines.push(`When it last ran: ${problem}`);
  if (crashes)
    lines.push(`Crashed ${crashes.count > 1 ? `${crashes.count} times, last ` : ''}at ${shortTime(crashes.lastAt)}.`);
  // The very last line is often only the exit code.
  const lastWords = stderr.trimEnd().split('\n').slice(-2).join(' · ');
  return (
    <section className="trouble" aria-label={`Health of ${visible(name)}`}>
      <div className="grow">
        <p>
          <strong>{visible(name)}</strong> <Status server={server} /> <span>{visible(lines.join(' '))}</span>
        </p>
        {lastWords && (
          <code className="muted" title="The last lines of its stderr">
            {visible(lastWords)}
          </code>
        )}
      </div>
      <Login server={server} />
      {crashes && (
        <AnswerButton disabled={!connected} onPress={() => send('dismissCrashes', { server: name })}>
          Dismiss
        </AnswerButton>
      )}
      {problem && (
        <AnswerButton disabled={!connected} onPress={() => send('retryServer', { server: name })}>
          Retry
        </AnswerButton>
      )}
    </section>
  );
}
