import './operators.css';
import { UserRound, X } from 'lucide-react';
import { type FormEvent, useState } from 'react';
import { MIN_PASSPHRASE, type OperatorsView } from '../../proxy/contract/operators.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask, send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { Note } from '../ui/Note.tsx';
import { setSignedIn, useSignIn } from './sign-in.ts';

const close = () => useSignIn.setState({ asking: false });

/** Who is signed in, and the panel to change that. The panel is not modal, which would put Stop and Deny out of reach. */
export function Operators() {
  const operators = useHost(({ state }) => state?.operators);
  const { name, asking } = useSignIn();
  if (!operators) return null;
  const label = name ? visible(name) : operators.required ? 'Sign in' : 'Operators';
  return (
    <>
      <button
        type="button"
        className={operators.required && !name ? 'who' : 'who quiet'}
        aria-expanded={asking}
        title={name && `Signed in as ${label}`}
        onClick={() => useSignIn.setState({ asking: !asking })}
      >
        <UserRound />
        <span>{label}</span>
      </button>
      {asking && (
        <section
          className="operators"
          role="dialog"
          aria-label="Operators"
          onKeyDown={({ key }) => key === 'Escape' && close()}
        >
          <button type="button" className="quiet close" aria-label="Close" onClick={close}>
            <X />
          </button>
          {name ? <SignedIn name={name} {...operators} /> : operators.required ? <SignIn {...operators} /> : <First />}
        </section>
      )}
    </>
  );
}

function First() {
  const real = useHost(({ state }) => state?.hasRealArm);
  return (
    <>
      <h2>Add the first operator</h2>
      <p className="muted">
        {real && "Only a named operator can approve a real arm's moves. "}
        From then on, approving needs a sign-in, and each approval is signed. Stop and Deny never need one.
      </p>
      <NewOperator onAdded={close} />
    </>
  );
}

function SignIn({ named }: OperatorsView) {
  const signIn = async (name: string, passphrase: string) => {
    setSignedIn(await ask('signIn', { name, passphrase }));
    close();
  };
  return (
    <>
      <h2>Sign in</h2>
      <p className="muted">Approving, granting, accepting and resetting need a sign-in. Stop and Deny do not.</p>
      <Form action="Sign in" name={named.length === 1 ? named[0]?.name : undefined} onSubmit={signIn} />
      <p className="muted">
        Forgotten your passphrase? Another operator can remove you and add you again. If there is none, run{' '}
        <code>interlock operators reset</code>.
      </p>
    </>
  );
}

function SignedIn({ name, named }: OperatorsView & { name: string }) {
  const [removing, setRemoving] = useState<string>();
  const signOut = async () => {
    await send('signOut', {});
    setSignedIn(undefined);
    close();
  };
  return (
    <>
      <h2>Signed in as {visible(name)}</h2>
      <button type="button" onClick={signOut}>
        Sign out
      </button>
      <ul aria-label="Named operators">
        {named.map(({ name, fingerprint }) => (
          <li key={name} className="row">
            <span className="grow">{visible(name)}</span>
            <code className="muted" title="The fingerprint of their key">
              {fingerprint}
            </code>
            <AnswerButton onPress={() => (removing === name ? send('removeOperator', { name }) : setRemoving(name))}>
              {removing === name ? 'Yes, remove' : 'Remove'}
            </AnswerButton>
          </li>
        ))}
      </ul>
      {removing && named.length === 1 && (
        <Note tone="waiting">Without an operator, anyone at this account can approve again.</Note>
      )}
      <h3 className="caption">Add an operator, or change your passphrase</h3>
      <NewOperator />
    </>
  );
}

function NewOperator({ onAdded }: { onAdded?(): void }) {
  const add = async (name: string, passphrase: string) => {
    const signedIn = await ask('addOperator', { name, passphrase });
    if (signedIn) setSignedIn(signedIn);
    onAdded?.();
  };
  return <Form action="Add operator" isNew onSubmit={add} />;
}

interface FormProps {
  action: string;
  name?: string;
  isNew?: boolean;
  onSubmit(name: string, passphrase: string): Promise<void>;
}

function Form({ action, name, isNew, onSubmit }: FormProps) {
  const [{ busy, problem, done }, setStatus] = useState<{ busy?: boolean; problem?: string; done?: boolean }>({});
  const submit = async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = event.currentTarget;
    const typed = (field: string) => String(new FormData(form).get(field));
    if (isNew && typed('passphrase') !== typed('again')) return setStatus({ problem: 'The two passphrases differ.' });
    setStatus({ busy: true });
    try {
      await onSubmit(typed('name'), typed('passphrase'));
      form.reset();
      setStatus({ done: true });
    } catch (error) {
      setStatus({ problem: messageOf(error) });
    }
  };
  const secret = { type: 'password', required: true, autoComplete: isNew ? 'new-password' : 'current-password' };
  return (
    <form onSubmit={submit}>
      <label>
        Name
        {/* biome-ignore lint/a11y/noAutofocus: the operator has just asked for this form */}
        <input name="name" required autoComplete="username" defaultValue={name} autoFocus={!name} />
      </label>
      <label>
        Passphrase
        {/* biome-ignore lint/a11y/noAutofocus: as above */}
        <input name="passphrase" {...secret} minLength={isNew ? MIN_PASSPHRASE : undefined} autoFocus={Boolean(name)} />
      </label>
      {isNew && (
        <label>
          Once more
          <input name="again" {...secret} />
        </label>
      )}
      <div role="alert">{problem ? <Note tone="fault">{visible(problem)}</Note> : done && <Note>Saved.</Note>}</div>
      <button type="submit" disabled={busy}>
        {action}
      </button>
    </form>
  );
}
