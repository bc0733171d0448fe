import { askFfmpeg } from '../../servers/drivers/cameras/ffmpeg.ts';
import { listDevices } from '../../servers/drivers/cameras/webcam-devices.ts';
import { say, sayJson } from '../output.ts';

export async function listCameras({ json }: { json?: boolean }): Promise<void> {
  // Linux lists its cameras without ffmpeg, and could then open none of them.
  await askFfmpeg(['-version']);
  const cameras = (await listDevices()).filter(({ secondary }) => !secondary);
  if (json) return sayJson(cameras.map(({ number, name, id }) => ({ number, name, id })));
  for (const { number, name } of cameras) say(`${`${number}`.padEnd(4)}${name}`);
  say(cameras.length ? 'Give a name or a number as cell.camera.device.' : 'No USB camera is plugged in.');
}
