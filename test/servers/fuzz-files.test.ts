/** Whatever a file holds, it gives a sound cell or an error in words. */

import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { BoxGeometry, BufferGeometry, Float32BufferAttribute, Mesh } from 'three';
import { OBJExporter } from 'three/addons/exporters/OBJExporter.js';
import { STLExporter } from 'three/addons/exporters/STLExporter.js';
import { afterAll, expect, test, vi } from 'vitest';
import { Latch } from '../../common/latch.ts';
import { Refusal } from '../../servers/contract/refusal.ts';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { SERVOS } from '../../servers/contract/settings/feetech.ts';
import { Replays } from '../../servers/control/replays.ts';
import { readCalibration } from '../../servers/drivers/feetech/calibration.ts';
import { Engine, startMujoco } from '../../servers/drivers/sim/engine.ts';
import { loadMesh } from '../../servers/model/meshes.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { Planner } from '../../servers/planning/planner.ts';
import { colladaOf } from '../fixtures/robots/collada.ts';
import { expectClear, expectFinite, holds, mutatedBytes, mutatedJson, mutatedText } from './fuzz.ts';
import { HOME } from './rig.ts';

const dir = mkdtempSync(join(tmpdir(), 'fuzz-'));
afterAll(() => rmSync(dir, { recursive: true }));
// The mesh loaders report on the console.
for (const level of ['debug', 'warn', 'error']) vi.spyOn(console, level).mockImplementation(() => {});

const mujoco = await startMujoco();

/** Whether the cell loaded. If it did, its plans are refused or finite. */
async function tryCell(given, name?, content?) {
  if (name) writeFileSync(join(dir, name), content);
  const { data: settings } = cellSettings.safeParse(given);
  const model = settings && (await loadModel(settings, dir).catch(expectClear));
  if (!model) return false;
  expectFinite(model);
  const engine = await (async () => new Engine(mujoco, model))().catch(expectClear);
  if (!engine) return false;
  const planner = new Planner({ version: 1, model, limits: settings.limits });
  const start = { ...engine.read(), holding: null };
  for (const goal of [
    { kind: 'joints', joints: HOME.with(0, 20) },
    { kind: 'pose', position: [0.4, 0, 0.3] },
    { kind: 'grasp' },
  ])
    await (async () => planner.plan(start, [goal]))().then(expectFinite, (error) =>
      expect(error).toBeInstanceOf(Refusal),
    );
  engine.model.delete();
  return true;
}

const URDF = readFileSync('assets/robots/arm.urdf', 'utf8').replace(
  /<(visual|inertia )[^\n]*?(<\/visual>|\/>(?=<\/inertial))/g,
  '',
);

test.for([
  ['urdf', URDF],
  ['scene', readFileSync('assets/scenes/obstacles.yaml', 'utf8')],
])('a damaged %s', async ([key, text]) => {
  const outcomes = new Set();
  await holds(
    60,
    mutatedText(text),
    async (content) => void outcomes.add(await tryCell({ [key]: 'file' }, 'file', content)),
  );
  expect(outcomes.size).toBe(2);
});

test('a damaged xacro macro', async () => {
  const macro = `<xacro:property name="side" value="0.01"/>
    <xacro:macro name="stud" params="n solid:=1"><link name="stud\${n}"><xacro:if value="\${solid}">
      <collision><geometry><box size="\${side * 2} \${side / 4} \${n * 0.01}"/></geometry></collision></xacro:if></link>
      <joint name="j\${n}" type="fixed"><parent link="base_link"/><child link="stud\${n}"/><origin xyz="0 0 \${side + 0.02}"/></joint>
    </xacro:macro><xacro:stud n="1"/><xacro:stud n="2" solid="0"/>`;
  const around = URDF.replace('<robot ', '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" ').split('</robot>');
  const outcomes = new Set();
  await holds(20, mutatedText(macro), async (content) => {
    outcomes.add(await tryCell({ urdf: 'file' }, 'file', around.join(`${content}</robot>`)));
  });
  expect(outcomes.size).toBe(2);
});

test('a damaged SRDF', async () => {
  const srdf = `<?xml version="1.0"?><robot name="arm"><group name="arm"><chain base_link="base_link" tip_link="tool0"/></group>
    <disable_collisions link1="base_link" link2="wrist_1_link"/><disable_default_collisions link="wrist_2_link"/>
    <enable_collisions link1="wrist_2_link" link2="base_link"/></robot>`;
  mkdirSync(join(dir, 'moveit'));
  writeFileSync(join(dir, 'moveit/arm.urdf'), URDF);
  const outcomes = new Set();
  await holds(20, mutatedText(srdf), async (content) => {
    outcomes.add(await tryCell({ urdf: 'moveit/arm.urdf' }, 'moveit/arm.srdf', content));
  });
  expect(outcomes.size).toBe(2);
});

test("a damaged calibration of LeRobot's gives whole ticks or an error", async () => {
  const sound = SERVOS.map((name, at) => [
    name,
    { id: at + 1, drive_mode: 0, homing_offset: -40, range_min: 800, range_max: 3300 },
  ]);
  const path = join(dir, 'follower.json');
  const outcomes = new Set();
  await holds(200, mutatedText(JSON.stringify(Object.fromEntries(sound))), async (content) => {
    writeFileSync(path, content);
    const read = await (async () => readCalibration(path))().catch(expectClear);
    outcomes.add(!read);
    for (const name of read ? SERVOS : [])
      expect(Object.values(read.calibration[name]).filter(Number.isInteger)).toHaveLength(5);
  });
  expect(outcomes.size).toBe(2);
});

test('odd settings, with a calibration among them', async () => {
  const settings = {
    tcp: [0, 0, 0.2],
    payload: 1,
    poses: { home: HOME },
    tool: { shapes: [{ cylinder: [0.01, 0.1], rpy: [0, 0, 0] }] },
    limits: {
      max_acceleration: 1,
      max_joint_speed: 60,
      joints: { elbow_joint: [0, 150] },
      workspace: { min: [0, -1, 0], max: [1, 1, 1] },
    },
    camera: {
      url: 'http://127.0.0.1/',
      pose: { position: [1, 0, 1], rpy: [180, 0, 0] },
      intrinsics: { width: 64, height: 48, fx: 99, fy: 99, cx: 32, cy: 24 },
    },
  };
  const outcomes = new Set();
  await holds(80, mutatedJson(settings), async (given) => void outcomes.add(await tryCell(given)));
  expect(outcomes.size).toBe(2);
});

const FORMATS = [
  ['binary.stl', (mesh) => Buffer.from(new STLExporter().parse(mesh, { binary: true }).buffer)],
  ['text.stl', (mesh) => new STLExporter().parse(mesh)],
  ['text.obj', (mesh) => new OBJExporter().parse(mesh)],
  ['text.dae', (mesh) => colladaOf(mesh.geometry, 1)],
  [
    'polygons.dae',
    (mesh) =>
      colladaOf(mesh.geometry, 1).replace(
        /<triangles count="(\d+)"(.*?)<p>(.*)<\/triangles>/,
        (_all, count, inputs, rest) =>
          `<polylist count="${count}"${inputs}<vcount>${'3 '.repeat(count)}</vcount><p>${rest}</polylist>`,
      ),
  ],
];

test.for(FORMATS)('any triangles come back from %s, each vertex once', ([name, write]) => {
  const triangle = fc.array(
    fc.integer({ min: -2, max: 2 }).map((value) => value / 8),
    { minLength: 9, maxLength: 9 },
  );
  return holds(20, fc.array(triangle, { minLength: 1, maxLength: 40, size: 'max' }), async (triangles) => {
    const position = new Float32BufferAttribute(triangles.flat(), 3);
    writeFileSync(join(dir, name), write(new Mesh(new BufferGeometry().setAttribute('position', position))));
    const [{ geometry }] = await loadMesh(join(dir, name), [2, 2, 2]);
    const corners = geometry.indices.map((index) => geometry.vertices.slice(3 * index, 3 * index + 3));
    expect(corners.flat()).toEqual(triangles.flat().map((value) => 2 * value));
    expect(geometry.vertices).toHaveLength(3 * new Set(corners.map(String)).size);
  });
});

test.for(FORMATS)('a damaged %s', async ([name, write]) => {
  const sound = write(new Mesh(new BoxGeometry(0.1, 0.2, 0.3)));
  const settings = { tool: { shapes: [{ mesh: name, position: [0, 0.2, 0] }] } };
  const outcomes = new Set();
  await holds(
    25,
    typeof sound === 'string' ? mutatedText(sound) : mutatedBytes(sound),
    async (content) => void outcomes.add(await tryCell(settings, name, content)),
  );
  expect(outcomes.size).toBe(2);
});

test.for([
  ['stride="3"', 'stride="4294967295"'],
  ['offset="0"', 'offset="-1"'],
  ['<vcount>3', '<vcount>4294967295'],
  ['polylist count="12"', 'polylist count="4294967295"'],
])('COLLADA with %s changed to %s is refused before it is built', async ([sound, wild]) => {
  const [name, write] = FORMATS.at(-1);
  writeFileSync(join(dir, name), write(new Mesh(new BoxGeometry())).replace(sound, wild));
  await expect(loadMesh(join(dir, name), [1, 1, 1])).rejects.toThrow('it is damaged');
});

test('a latch is a stop whatever it holds, and a reset clears it', () => {
  const path = join(dir, 'stopped');
  return holds(30, fc.oneof(fc.uint8Array(), fc.constantFrom('folder', 'x'.repeat(20_000))), async (content) => {
    if (content === 'folder') mkdirSync(path);
    else writeFileSync(path, content);
    const latch = new Latch(dir);
    expect(latch.stop.by.length).toBeLessThan(10_000);
    latch.clear();
    expect(new Latch(dir).stop).toBeNull();
  });
});

test('a replay is read as it was kept, or not at all', async () => {
  const replays = new Replays(dir, {});
  const kept = { digest: 'plan', measured: [{ time: 1, joints: HOME }], status: 'succeeded' };
  const digest = replays.keep(kept);
  expect(await replays.read(digest)).toEqual(kept);
  const path = join(
    dir,
    'replays',
    readdirSync(join(dir, 'replays')).find((name) => name.startsWith(digest)),
  );
  await holds(50, mutatedBytes(readFileSync(path)), async (bytes) => {
    writeFileSync(path, bytes);
    await replays.read(digest).then(
      (read) => expect(read).toEqual(kept),
      ({ message }) => expect(message).toContain('does not match'),
    );
  });
});
