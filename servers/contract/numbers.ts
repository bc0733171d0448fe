/** To a tenth of a millimetre, or a ten-thousandth of a degree: more digits only cost the model tokens. */
export const rounded = (value: number): number => Math.round(value * 1e4) / 1e4 + 0;

/** Metres as whole millimetres. */
export const mm = (metres: number): number => Math.round(metres * 1000);
