import { Hourglass } from 'lucide-react';
import { useEffect, useState } from 'react';
import { type ConsoleState, MAX_GRANT_MINUTES, nameAmong } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { grantScope, maxTravelIn } from '../../servers/contract/console.ts';
import { send } from '../host/connection.ts';
import { useHindrance, useHost, useTelemetry } from '../host/stores.ts';
import { useStaged } from '../scene/staging.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Empty } from '../ui/Empty.tsx';
import { Note } from '../ui/Note.tsx';
import { millimetres } from '../ui/words.ts';
import { roomAround, useDraft } from './draft.ts';
import { Taints } from './Taints.tsx';

const AXES = ['X', 'Y', 'Z'];
const DEFAULT_SPEED = 0.1;

export function Grants() {
  return (
    <>
      <Taints />
      <Moves />
    </>
  );
}

function Moves() {
  const clients = useHost(({ state }) => state?.clients) ?? [];
  const mostSpeed = useHost(({ model, mostSpeed }) => model && mostSpeed);
  const count = useDraft(({ count }) => count);
  if (clients.length > 0 && mostSpeed) return <Form key={count} clients={clients} mostSpeed={mostSpeed} />;
  return (
    <Empty icon={Hourglass} title="Nothing to grant yet">
      Once a client is connected to the arm, you can let it make low-risk moves for some minutes, within a speed and a
      region. Another server's tool is granted from its card.
    </Empty>
  );
}

/** Fields hold text, so that a half-typed number stays as it is. */
function firstTerms(mostSpeed: number): Record<string, string> {
  const { region, speed = DEFAULT_SPEED } = useDraft.getState();
  const tcp = useTelemetry.getState().latest?.tcp ?? [0, 0, 0];
  const { min, max } = region ?? roomAround({ min: tcp, max: tcp });
  const spans = AXES.flatMap((axis, i) => [
    [`${axis} from`, String(min[i])],
    [`${axis} to`, String(max[i])],
  ]);
  const topSpeed = Math.min(Math.ceil(speed * 100) * 10, mostSpeed * 1000);
  return { Minutes: '5', 'Top speed': String(topSpeed), ...Object.fromEntries(spans) };
}

function Form({ clients, mostSpeed }: { clients: ConsoleState['clients']; mostSpeed: number }) {
  const [first] = useState(() => ({ client: clients[0]?.id, terms: firstTerms(mostSpeed) }));
  const { client: chosen = first.client, typed: terms = first.terms, gripper = false } = useDraft();
  const client = clients.find(({ id }) => id === chosen)?.id ?? '';
  const number = (name: string) => Number.parseFloat(terms[name] ?? '');
  const corner = (end: string) => AXES.map((axis) => number(`${axis} ${end}`));
  const region = { min: corner('from'), max: corner('to') };
  const [minutes, speed] = [number('Minutes'), number('Top speed') / 1000];
  const { data: scope } = grantScope.safeParse({ speed, region, gripper });
  const problem =
    useHindrance() ??
    [
      !client && 'Choose a client.',
      !(minutes > 0 && minutes <= MAX_GRANT_MINUTES) && `Give up to ${MAX_GRANT_MINUTES} minutes.`,
      !(speed > 0 && speed <= mostSpeed) && `Give a speed of up to ${mostSpeed * 1000} mm/s.`,
      !scope && 'Each axis must end after it starts.',
    ].find(Boolean);
  const subject = JSON.stringify([client, minutes, scope]);

  useEffect(() => {
    useStaged.setState({ region: scope?.region });
    return () => useStaged.setState({ region: undefined });
  }, [subject]);

  const field = (name: string, step: number) => (
    <input
      type="number"
      aria-label={name}
      step={step}
      value={terms[name]}
      onChange={({ target }) => useDraft.setState({ typed: { ...terms, [name]: target.value } })}
    />
  );
  return (
    <div className="pane grant-form">
      <div className="row">
        Let
        <select
          aria-label="Client"
          value={client}
          onChange={({ target }) => useDraft.setState({ client: target.value })}
        >
          {!client && <option value="">Choose…</option>}
          {clients.map((one) => (
            <option key={one.id} value={one.id}>
              {visible(nameAmong(one, clients))}
            </option>
          ))}
        </select>
        make low-risk moves for {field('Minutes', 1)} min, with no part over {field('Top speed', 10)} mm/s
      </div>
      <div className="row">
        with the tool's point in
        {AXES.map((axis) => (
          <span key={axis} className="span">
            <b>{axis}</b> {field(`${axis} from`, 0.01)} – {field(`${axis} to`, 0.01)}
          </span>
        ))}
        m
      </div>
      <div className="row">
        <label className="row grow">
          <input
            type="checkbox"
            checked={gripper}
            onChange={({ target }) => useDraft.setState({ gripper: target.checked })}
          />
          It may also open and close the gripper
        </label>
        {problem && <Note tone="fault">{problem}</Note>}
        <ArmedButton
          subject={subject}
          blocked={Boolean(problem)}
          onPress={() => scope && send('grant', { client, minutes, scope })}
        >
          Grant
        </ArmedButton>
      </div>
      <Note>
        {scope &&
          `The rest of the arm may be outside that box, and no part may travel over ${millimetres(maxTravelIn(scope.region))} in one move. `}
        Whatever lies outside these terms still asks, and so does a request that already waits. Stop ends every grant,
        as do a change of policy and the last operator leaving.
      </Note>
    </div>
  );
}
