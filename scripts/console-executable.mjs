// Windows gives the keyboard only to console programs, and Electron is built as a GUI one. So the command line gets a
// copy of the executable that differs in one field of its PE header, as pythonw.exe and python.exe do.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PE_OFFSET_AT = 0x3c;
/** The signature and the file header, then 68 bytes into the optional header. */
const SUBSYSTEM_AT = 24 + 68;
const [GUI, CONSOLE] = [2, 3];

export function asConsoleProgram(executable) {
  const header = executable.readUInt32LE(PE_OFFSET_AT);
  const isPe = executable.toString('latin1', header, header + 4) === 'PE\0\0';
  if (!isPe || executable.readUInt16LE(header + SUBSYSTEM_AT) !== GUI) throw new Error('Not a Windows GUI program.');
  const copy = Buffer.from(executable);
  copy.writeUInt16LE(CONSOLE, header + SUBSYSTEM_AT);
  return copy;
}

/** electron-builder's `afterSign` hook. `afterPack` would come before the fuses are set. */
export default function afterSign({ electronPlatformName, appOutDir }) {
  const app = join(appOutDir, 'Interlock.exe');
  if (electronPlatformName !== 'win32') return;
  writeFileSync(join(appOutDir, 'interlock-cli.exe'), asConsoleProgram(readFileSync(app)));
}
