import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { loadConfig } from '../../proxy/config/load.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { type CellSettings, cellSettings } from '../../servers/contract/settings/cell.ts';
import { robotDescription } from '../../servers/drivers/ros/description.ts';
import type { GlobalOptions } from '../operator.ts';
import { say } from '../output.ts';

interface Options extends GlobalOptions {
  name: string;
  force?: boolean;
}

/** The model is always a file, so that nothing that a robot says comes into force without an operator. */
export async function fetchUrdf(options: Options, file?: string): Promise<void> {
  const config = locateConfig(options.config);
  const folder = dirname(config);
  const { ros, urdf } = loadConfig(config, cellSettings).settings.cell as CellSettings;
  if (!ros) throw new Error("Set cell.ros.url to the robot's rosbridge.");
  const path = file ? resolve(file) : join(folder, 'robot.urdf');
  const description = await robotDescription(ros.url, options.name.replace(/^\/?/, '/'));
  const before = existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  if (before === description) say(`${path} is the same as the robot's description.`);
  else if (before !== undefined && !options.force)
    throw new Error(`${path} differs from the robot's description. Name another file, or replace it with --force.`);
  else {
    writeFileSync(path, description);
    say(`Saved ${path}.`);
  }
  if (!urdf || resolve(folder, urdf) !== path)
    say(
      `Set cell.urdf to ${relative(folder, path)}, and run \`interlock check --cell\` to see if it needs any meshes.`,
    );
  else if (before !== description) say('It comes into force once an operator accepts it: `interlock config accept`.');
}
