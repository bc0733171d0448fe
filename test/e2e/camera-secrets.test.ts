/** A real host whose cameras have a secret in every place that can hold one, and all fail. */
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EMULATORS } from '../servers/drivers-rig.ts';
import { CELL, Lab } from '../support/lab.ts';
import { listen } from '../support/loopback.ts';

const SECRETS = /zq[a-z]+\d*|Zq7[A-Za-z\d]+/g;

async function labWithSecrets() {
  const lab = new Lab();
  const robot = Object.assign(await EMULATORS['ros 2'](), { slack: 8 });
  lab.cleanups.push(() => robot.close());
  const heard = [];
  const refusing = createServer(({ url, headers }, response) => {
    heard.push(`${url} ${headers['x-auth']}`);
    response.writeHead(401).end();
  });
  const host = (await listen(lab, refusing)).replace('http://', '');
  lab.env.CAMERA_LOGIN = 'zqvariable';
  const configWith = (mark) => ({
    ...CELL,
    cell: {
      driver: 'ros',
      ros: { ...robot.settings.ros, max_silence: 5 },
      camera: [
        { name: 'query', url: `http://${host}/snap?channel=2&pwd=zqa${mark}&access_token=zqtoken${mark}%21zqend` },
        { name: 'path', url: `http://${host}/Zq7f3Kd92LmX81pQ${mark}/user=admin_password=zqpath${mark}_stream=0` },
        { name: 'user', url: `http://zquser${mark}@${host}/snap?t=Zq7generated4Token${mark}` },
        {
          name: 'headers',
          url: `http://${host}/snap`,
          headers: {
            Authorization: `Basic zqbasic${mark}`,
            'X-Auth': `zqb${mark}`,
            'X-Own': `\${CAMERA_LOGIN}`,
            Accept: 'image/jpeg',
          },
        },
        { name: 'broken', url: `http://${host}/snap`, headers: { 'X-Key': `zqbroken${mark}\u0100` } },
        { name: 'bridge', topic: '/c', bridge: `ws://${host}/?token=zqbridge${mark}` },
      ],
    },
  });
  lab.configure(configWith(1));
  return { lab, heard, configWith, host };
}

test("a camera's secrets reach the camera, and not the agent, the console, the log or the state", async () => {
  const { lab, heard, configWith, host } = await labWithSecrets();
  const client = await lab.client();
  const operator = await lab.operator();
  await operator.signIn();
  const said = [await client.call('arm__describe_cell'), await operator.send('cell', { command: 'cameras' })];
  for (const { name: camera } of configWith(1).cell.camera) {
    const answers = [
      await client.call('camera__look', { camera }),
      await operator.send('cell', { command: 'live', camera, size: 100 }).catch(String),
    ];
    for (const answer of answers) expect(JSON.stringify(answer)).toContain('gave no picture');
    said.push(answers);
  }
  expect(heard.join()).toMatch(/pwd=zqa1.*\/snap zqb1/);

  lab.configure({ ...configWith(2), cell: { ...configWith(2).cell, camera: { url: `http://me:zqlogin@${host}/` } } });
  const mistaken = await operator.send('reviewConfig');
  expect(mistaken.edit.problem).toContain('must not hold a password');
  lab.configure(configWith(2));
  const edited = await operator.send('reviewConfig');
  // What is no secret can still be reviewed.
  expect(edited.edit.after).toMatch(/snap\?channel=2&.*REDACTED.*Accept: image\/jpeg/s);
  await operator.send('acceptConfig', edited.edit);
  said.push(mistaken, edited, operator.state, operator.telemetry);
  expect(JSON.stringify(said).match(SECRETS)).toBeNull();

  // The accepted config alone holds them, since it is what the next host runs.
  const holding = readdirSync(lab.paths.dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) =>
      /zq(a|b|token|path|user|basic|broken|bridge)[12]\b|zqvariable|Zq7(f3K|gen)/.test(readFileSync(path, 'latin1')),
    );
  expect(holding).toEqual([lab.paths.accepted]);
});

test("no command prints a camera's secrets", async () => {
  const { lab } = await labWithSecrets();
  const checked = await lab.cli('check', '--cell');
  expect(checked.stdout.match(/gave no picture/g)).toHaveLength(6);
  const report = await lab.cli('report', '--json');
  expect(report.stdout).toContain('camera');
  expect(JSON.stringify([checked, report]).match(SECRETS)).toBeNull();
});
