import { useState } from 'react';

interface Props {
  label: string;
  /** Shown in place of `label`, which a screen reader still gets. */
  short?: string;
  unit?: string;
  value: number | undefined;
  min?: number;
  disabled?: boolean;
  onChange(value: number): void;
}

/** It keeps what is being typed, such as a lone minus sign, and passes on only numbers that are allowed. */
export function NumberField({
  label,
  short = label,
  unit,
  value,
  min = Number.NEGATIVE_INFINITY,
  disabled,
  onChange,
}: Props) {
  const [typed, setTyped] = useState<string>();
  const isValid = (text: string) => text.trim() !== '' && Number(text) >= min;
  return (
    <label className="number-field">
      <span>{short}</span>
      <input
        type="number"
        step="any"
        aria-label={label}
        aria-invalid={typed !== undefined && !isValid(typed)}
        disabled={disabled}
        value={typed ?? (value === undefined ? '' : Number(value.toFixed(3)))}
        onChange={({ target }) => {
          setTyped(target.value);
          if (isValid(target.value)) onChange(Number(target.value));
        }}
        onBlur={() => setTyped(undefined)}
      />
      {unit && <span className="unit">{unit}</span>}
    </label>
  );
}
