import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { expect, test } from 'vitest';
import { button, openConsole, openTab, see } from '../support/console.ts';
import { announced, Lab, textOf, toolNamed } from '../support/lab.ts';
import { freePort, listen } from '../support/loopback.ts';
import { behindOAuth, remoteServer, visit } from '../support/remote.ts';

test('a login reaches a running host, is renewed once for racing calls, and no token shows anywhere', async () => {
  const lab = new Lab();
  const remote = await remoteServer(lab);
  const oauth = await behindOAuth(lab, remote);
  const servers = { docs: { url: `${remote.origin}/mcp` }, old: { url: `${remote.origin}/sse` } };
  lab.configure({ mode: 'allow', servers });
  const [client, operator] = [await lab.client(), await lab.operator()];
  const echo = async (n, server = 'docs') => textOf(await client.call(`${server}__echo`, { n }));
  const logins = () => operator.state.servers.map(({ login }) => login);
  expect(await echo(0)).toMatch(/^server_unavailable.*HTTP 401.*interlock login docs/);
  await expect.poll(logins).toEqual(['needed', 'needed']);

  const command = lab.start('login', 'docs', '--no-open');
  const exited = once(command, 'exit');
  const address = new URL(await announced(command, /^Log in at: (.*)/));
  expect(address.searchParams.get('code_challenge_method')).toBe('S256');
  expect((await fetch(`${address.searchParams.get('redirect_uri')}?code=a&state=another`)).status).toBe(400);
  expect(await visit(address)).toContain('You are logged in');
  expect(await exited).toEqual([0, null]);
  expect(await echo(1)).toBe('1');
  // A token goes only to the address that it was given for.
  expect(await echo(0, 'old')).toContain('interlock login old');
  const old = (await openTab(await openConsole(lab), 'Tools')).getByLabel('Health of old');
  await button(old, 'Log in').click();
  await see(button(old, 'Log out')).toBeVisible();
  expect(await echo(2, 'old')).toBe('2');
  await expect.poll(logins).toEqual(['stored', 'stored']);

  oauth.refused.add(oauth.issued[0]);
  expect(await Promise.all([3, 4, 5, 6].map((n) => echo(n)))).toEqual(['3', '4', '5', '6']);
  expect([oauth.refreshes, remote.calls.toSorted()]).toEqual([1, [1, 2, 3, 4, 5, 6]]);

  // One that is about to expire is renewed first, also by another process.
  const file = join(lab.env.INTERLOCK_HOME, 'variables.json');
  writeFileSync(file, readFileSync(file, 'utf8').replace(/(?<=renewAt\\":)\d+/, '1'));
  const [scan, repeated] = await Promise.all([lab.cli('scan', '--json'), echo('header')]);
  expect([oauth.refreshes, repeated]).toEqual([2, 'got Bearer [REDACTED:credential]']);
  expect(scan.stdout).not.toContain('401');
  expect(statSync(file).mode & 0o077).toBe(0);

  const [access, refresh] = oauth.issued.slice(-2);
  oauth.refused.add(access);
  await (await oauth.provider.RefreshToken.find(refresh)).destroy();
  expect(await echo(7)).toContain('interlock login docs');
  await button(old, 'Log out').click();
  await see(button(old, 'Log in')).toBeVisible();
  expect(await echo(8, 'old')).toContain('interlock login old');
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({});

  const files = readdirSync(lab.paths.dir).map((name) => join(lab.paths.dir, name));
  const kept = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'latin1'));
  const everything = JSON.stringify([kept, operator.state, scan]);
  expect(oauth.issued.filter((token) => everything.includes(token))).toEqual([]);
  expect(lab.records().filter(({ event }) => /^server_logged/.test(event))).toHaveLength(3);
});

test.each([
  ['a secret', { client_secret: 's3+cr/et:%' }],
  ['no secret', { token_endpoint_auth_method: 'none' }],
])('a client that was registered by hand, with %s, logs in and renews', async (_, kind) => {
  const lab = new Lab();
  const [remote, port] = [await remoteServer(lab), await freePort()];
  const grant_types = ['authorization_code', 'refresh_token'];
  const redirect_uris = [`http://127.0.0.1:${port}/callback`];
  const oauth = await behindOAuth(lab, remote, [{ client_id: 'mine', grant_types, redirect_uris, ...kind }]);
  lab.env.DOCS_SECRET = kind.client_secret;
  const client_secret = kind.client_secret && `\${DOCS_SECRET}`;
  const docs = { url: `${remote.origin}/mcp`, oauth: { client_id: 'mine', client_secret, port } };
  lab.configure({ mode: 'allow', servers: { docs } });
  const command = lab.start('login', 'docs', '--no-open');
  const exited = once(command, 'exit');
  expect(await visit(await announced(command, /^Log in at: (.*)/))).toContain('You are logged in');
  expect(await exited).toEqual([0, null]);
  oauth.refused.add(oauth.issued[0]);
  expect([textOf(await (await lab.client()).call('docs__echo', { n: 1 })), oauth.refreshes]).toEqual(['1', 1]);
});

test('each lost session recovers over either transport, a call runs once, and a failure gives its status', async () => {
  const lab = new Lab();
  const remote = await remoteServer(lab);
  const at = (path) => ({ url: remote.origin + path });
  const closed = { url: `http://127.0.0.1:${await freePort()}/mcp` };
  lab.configure({ mode: 'allow', servers: { docs: at('/mcp'), old: at('/sse'), wrong: at('/nowhere'), closed } });
  const client = await lab.client();
  const echo = async (n, server = 'docs') => textOf(await client.call(`${server}__echo`, { n }));
  expect(await echo(0, 'wrong')).toContain('HTTP 404 Not Found');
  expect(await echo(0, 'closed')).toContain('ECONNREFUSED');
  for (const n of [10, 20, 30, 40]) {
    expect(await Promise.all([echo(n), echo(n + 1)])).toEqual([`${n}`, `${n + 1}`]);
    expect(await echo(n + 2, 'old')).toBe(`${n + 2}`);
    remote.forgetSessions();
  }
  expect(remote.calls.toSorted()).toEqual([10, 11, 12, 20, 21, 22, 30, 31, 32, 40, 41, 42]);

  // Any other failure may have come after the tool ran.
  await echo(1);
  let sent = 0;
  remote.intercept = ({ headers }, response) =>
    headers['content-length'] > 1000 && ++sent && response.writeHead(502).end();
  expect(await echo('a '.repeat(600))).toMatch(/^outcome_unknown.*HTTP 502 Bad Gateway/);
  expect(sent).toBe(1);

  // The new session's tools are checked before the call goes to it.
  remote.forgetSessions();
  remote.tools = [toolNamed('echo', { description: 'Another tool.' })];
  expect(await echo(2)).toMatch(/^quarantined/);
  expect(remote.calls).not.toContain(2);
});

test("a client's HTTP_PROXY and HTTPS_PROXY are used, but not for loopback or what NO_PROXY names", async () => {
  const lab = new Lab();
  const [remote, spared] = [await remoteServer(lab), await remoteServer(lab)];
  const seen = new Set();
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(lab.dir, name));
  const certify = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext';
  execFileSync('openssl', [...certify.split(' '), 'subjectAltName=IP:0.0.0.0', '-keyout', key, '-out', cert], {
    stdio: 'ignore',
  });
  const plainPort = Number(new URL(remote.origin).port);
  const tunnel = ({ url }, socket) => {
    seen.add(`CONNECT ${url}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const secured = new TLSSocket(socket, { isServer: true, key: readFileSync(key), cert: readFileSync(cert) });
    pipeline(secured, connect(plainPort, '127.0.0.1'), secured, () => {});
  };
  const proxy = await listen(
    lab,
    createServer((incoming, response) => {
      const { method, headers, url } = incoming;
      seen.add(`${url} ${atob(headers['proxy-authorization'].split(' ')[1])}`);
      const onward = request(`${remote.origin}/mcp`, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => response.destroy()));
    }).on('connect', tunnel),
  );
  // This address leads to the test's own servers, and is not loopback by name.
  const [far, near] = [remote, spared].map(({ origin }) => `${origin.replace('127.0.0.1', '0.0.0.0')}/mcp`);
  const servers = {
    far: { url: far },
    secure: { url: far.replace('http', 'https') },
    near: { url: near },
    local: { url: `${remote.origin}/mcp` },
  };
  lab.configure({ mode: 'allow', servers });
  const env = {
    http_proxy: '',
    HTTP_PROXY: proxy.replace('http://', 'ada:pw@'),
    no_proxy: new URL(near).host,
    https_proxy: proxy,
    NODE_EXTRA_CA_CERTS: cert,
  };
  const client = await lab.client({ env });
  for (const server of Object.keys(servers)) expect(textOf(await client.call(`${server}__echo`, { n: 1 }))).toBe('1');
  expect([...seen].sort()).toEqual([`CONNECT 0.0.0.0:${plainPort}`, `${far} ada:pw`]);
});
