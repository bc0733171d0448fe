import { CircleCheck } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { Survey } from '../../servers/contract/setup.ts';
import { Note } from '../ui/Note.tsx';

interface OptionsProps<Value extends string> {
  legend: string;
  options: [value: Value, label: string][];
  value: Value;
  onChange(value: Value): void;
}

export function Options<Value extends string>({ legend, options, value, onChange }: OptionsProps<Value>) {
  return (
    <fieldset className="options">
      <legend className="caption">{legend}</legend>
      {options.map(([option, label]) => (
        <label key={option}>
          <input type="radio" name={legend} checked={option === value} onChange={() => onChange(option)} />
          {label}
        </label>
      ))}
    </fieldset>
  );
}

export interface FieldSpec {
  label: string;
  placeholder?: string;
  required?: boolean;
  /** Makes it a menu. */
  options?: [value: string, label: string][];
}

export function Field(props: FieldSpec & { value?: string; onChange(value: string): void }) {
  const { label, placeholder, required, options, value = '', onChange } = props;
  const shared = { 'aria-label': label, required, value };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it holds one or the other
    <label className="field">
      <span className="muted">{label}</span>
      {options ? (
        <select {...shared} onChange={({ target }) => onChange(target.value)}>
          {options.map(([option, words]) => (
            <option key={option} value={option}>
              {visible(words)}
            </option>
          ))}
          {!options.some(([option]) => option === value) && <option value={value}>{visible(value)}</option>}
        </select>
      ) : (
        <input
          {...shared}
          placeholder={placeholder}
          spellCheck={false}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </label>
  );
}

export const Fault = ({ words }: { words?: string }) => words && <Note tone="fault">{visible(words)}</Note>;

export const Done = ({ children }: { children: ReactNode }) => (
  <p className="note">
    <CircleCheck />
    <span>{children}</span>
  </p>
);

export function Findings({ survey: { facts, problems } }: { survey: Survey }) {
  return (
    <>
      {problems.map((problem) => (
        <Fault key={problem} words={problem} />
      ))}
      {!problems.length && <Done>No problem was found. Nothing was moved, so the stop has not been tried.</Done>}
      {Object.keys(facts).length > 0 && (
        <dl className="findings">
          {Object.entries(facts).map(([name, fact]) => (
            <Fragment key={name}>
              <dt>{visible(name)}</dt>
              <dd>{visible(fact)}</dd>
            </Fragment>
          ))}
        </dl>
      )}
    </>
  );
}
