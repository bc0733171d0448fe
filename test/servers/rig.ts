import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { runCommand } from '../../servers/control/commands.ts';
import { Station } from '../../servers/control/station.ts';
import { Engine } from '../../servers/drivers/sim/engine.ts';
import { SimDriver } from '../../servers/drivers/sim/sim.ts';
import { armServer } from '../../servers/mcp/arm/server.ts';
import { cameraServer } from '../../servers/mcp/camera/server.ts';

export const HOME = [0, -90, 90, -90, -90, 0];
export const DOWN = [180, 0, -90];

/** Other people's robots, which the project does not contain. */
export const ROBOTS = process.env.INTERLOCK_TEST_ROBOTS ?? resolve('../shared/robots');
export const otherArms = ['ur5e', 'xarm6', 'kinova_gen3_6dof', 'so101'].map((name) => {
  const file = join(ROBOTS, 'fk', `${name}.json`);
  if (!existsSync(file)) return { name, lacking: `there is no ${file} (set INTERLOCK_TEST_ROBOTS)` };
  const { urdf, baseLink, tipLink, cases } = JSON.parse(readFileSync(file, 'utf8'));
  return { name, cases, settings: { urdf: join(ROBOTS, urdf), base_link: baseLink, tip_link: tipLink } };
});

/** Numbers from 0 to 1 that are the same on every run. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** A cell in this process, with a real MCP client on each of its servers. */
export async function openRig(settings = {}, files = {}, alone = true) {
  const dir = mkdtempSync(join(tmpdir(), 'cell-'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
  const [happened, withdrawn, telemetry] = [[], [], { count: 0, latest: undefined }];
  const station = new Station(
    {
      settings: cellSettings.parse({ sim: { time_scale: 100 }, ...settings }),
      configDir: dir,
      stateDir: dir,
      robotsDir: join(dir, 'robots'),
      alone,
    },
    {
      telemetry: (latest) => Object.assign(telemetry, { latest, count: telemetry.count + 1 }),
      stopped() {},
      happened: async (event) => happened.push(event),
      withdrawn: (digests, why) => withdrawn.push({ digests, why }),
    },
  );
  const close = async () => {
    await station.close();
    rmSync(dir, { recursive: true, force: true });
  };
  const cell = await station.cell().catch(async (error) => {
    await close();
    throw error;
  });
  const connect = async (server, capabilities = {}, sight = {}) => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const client = new Client({ name: 'test', version: '1' }, { capabilities });
    await Promise.all([server(station, sight).connect(far), client.connect(near)]);
    /** The result as data, or a refusal's text. */
    const call = async (name, args = {}) => {
      const result = await client.callTool({ name, arguments: args });
      return result.isError ? result.content[0].text : (result.structuredContent ?? JSON.parse(result.content[0].text));
    };
    return Object.assign(client, { call });
  };
  const [arm, camera] = [await connect(armServer), await connect(cameraServer)];
  const finish = async ({ task_id }) => {
    for (;;) {
      const status = await arm.call('get_task_status', { task_id, wait: 45 });
      if (status.status !== 'running') return status;
    }
  };
  /** Reads the state, asks, and waits for the end. */
  const act = async (name, args) => {
    await arm.call('get_current_pose');
    const started = await arm.call(name, args);
    return typeof started === 'string' ? started : finish(started);
  };
  return {
    station,
    cell,
    arm,
    camera,
    happened,
    withdrawn,
    telemetry,
    act,
    finish,
    close,
    /** Puts another scene in force, with the arm at home and its gripper open. */
    async restage(scene) {
      station.reset('tester');
      writeFileSync(join(dir, 'staged.yaml'), JSON.stringify(scene));
      await station.revise(
        { settings: { ...station.options.settings, scene: 'staged.yaml' }, configDir: dir },
        'tester',
      );
      const { engine } = cell.simulation;
      const fresh = new SimDriver(new Engine(engine.mujoco, engine.cell), station.options.settings.sim.time_scale);
      cell.driver.close();
      cell.adopt(cell.stage, fresh);
    },
    connectArm: (capabilities) => connect(armServer, capabilities),
    /** As behind the proxy, this arm knows which frame this camera gave its client. */
    connectBoth: async (sight = {}) => ({
      arm: await connect(armServer, {}, sight),
      camera: await connect(cameraServer, {}, sight),
    }),
    goTo: (position, more = {}) => act('move_to_cartesian_pose', { position, rpy: DOWN, ...more }),
    command: (command, more) => runCommand(cell, { command, ...more }, 'tester'),
  };
}
