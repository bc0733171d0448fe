import { stableJson } from '../../proxy/contract/canonical.ts';
import type { ToolView } from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useConnected } from '../host/stores.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Diff } from '../ui/Diff.tsx';
import { Note } from '../ui/Note.tsx';
import { Review } from '../ui/Review.tsx';

export function Change({ pin, change }: { pin: ToolView; change: NonNullable<ToolView['change']> }) {
  const { server, tool, fingerprint, status, gains, classes } = pin;
  const [name, shown] = [visible(`${server} / ${tool}`), { server, tool, fingerprint }];
  const connected = useConnected();
  const kind = status === 'new' ? `New tool (${classes.join(', ')})` : 'Definition changed';
  const answers = (
    <>
      <AnswerButton disabled={change.keptBlocked} onPress={() => send('keepBlocked', shown)}>
        Keep blocked
      </AnswerButton>
      <ArmedButton subject={fingerprint} blocked={!connected} onPress={() => send('approvePin', shown)}>
        Re-approve
      </ArmedButton>
    </>
  );
  return (
    <Review
      label={name}
      heading={<code>{name}</code>}
      status={`${kind}, ${change.keptBlocked ? 'kept blocked' : 'calls are refused'}`}
      due={!change.keptBlocked}
      answers={answers}
    >
      {(change.finding || gains.length > 0) && (
        <div>
          {change.finding && <Note tone="fault">{visible(change.finding)}</Note>}
          {gains.map((gain) => (
            <Note key={gain} tone="waiting">
              {visible(gain)}
            </Note>
          ))}
        </div>
      )}
      <Diff before={change.pinned ? stableJson(change.pinned, 2) : ''} after={stableJson(change.offered, 2)} />
    </Review>
  );
}
