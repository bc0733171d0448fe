import { pathToFileURL } from 'node:url';
import { BrowserWindow, type IpcMainEvent, net, protocol, session } from 'electron';
import type { StopOutcome } from '../common/stop.ts';
import { CONSOLE_HEADERS, consoleFolder } from '../proxy/client/console-site.ts';
import { shippedFile } from '../proxy/config/shipped.ts';
import type { Transport } from '../proxy/contract/rpc.ts';
import { CONSOLE_URL, fileInBundle, isConsoleUrl, isPermitted, SCHEME, WEB_PREFERENCES } from './hardening.ts';
import { iconPath } from './presence.ts';

export function serveBundle(): void {
  protocol.handle(SCHEME, async ({ url }) => {
    const file = fileInBundle(consoleFolder(), url);
    if (!file) return new Response(null, { status: 404 });
    const { body, headers } = await net.fetch(pathToFileURL(file).href);
    return new Response(body, { headers: { 'Content-Type': headers.get('Content-Type') ?? '', ...CONSOLE_HEADERS } });
  });
  session.defaultSession.setPermissionRequestHandler((_page, permission, answer) => answer(isPermitted(permission)));
  session.defaultSession.setPermissionCheckHandler((_page, permission) => isPermitted(permission));
}

export function openWindow(
  operatorTransport: () => Promise<Transport>,
  stop: () => Promise<StopOutcome>,
): BrowserWindow {
  const window = new BrowserWindow({
    width: 1440,
    height: 900,
    minWidth: 1100,
    minHeight: 700,
    backgroundColor: '#14171b',
    icon: iconPath('app'),
    autoHideMenuBar: true,
    webPreferences: { ...WEB_PREFERENCES, preload: shippedFile('#dist/preload.cjs') },
  });
  window.webContents.on('will-navigate', (event) => event.preventDefault());
  window.webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  relayChannel(window, operatorTransport);
  // Anything in the window may stop the arm.
  window.webContents.ipc.handle('stop', stop);
  void window.loadURL(CONSOLE_URL);
  return window;
}

function relayChannel({ webContents: page }: BrowserWindow, operatorTransport: () => Promise<Transport>): void {
  let current: Promise<Transport | undefined> | undefined;
  const fromConsole = ({ senderFrame }: IpcMainEvent) =>
    senderFrame === page.mainFrame && isConsoleUrl(senderFrame.url);
  const hangUp = () => {
    void current?.then((transport) => transport?.close());
    current = undefined;
  };

  page.ipc.on('operator:connect', (event) => {
    if (!fromConsole(event)) return;
    hangUp();
    const tell = (channel: string, message?: object) => current === opening && page.send(channel, message);
    const opening = operatorTransport().then(
      (transport) =>
        Object.assign(transport, {
          onmessage: (message: object) => tell('operator:message', message),
          onclose: () => tell('operator:closed'),
        }),
      () => void tell('operator:closed'),
    );
    current = opening;
  });
  page.ipc.on('operator:message', (event, message) => {
    if (fromConsole(event)) void current?.then((transport) => transport?.send(message));
  });
  // A page that is gone must not count as an operator.
  page.on('render-process-gone', hangUp).on('destroyed', hangUp);
}
