import type { StopOutcome } from '../../common/stop.ts';
import type { DesktopBridge } from '../../proxy/contract/desktop.ts';
import type { Transport } from '../../proxy/contract/rpc.ts';
import type { Outage } from './stores.ts';

declare global {
  interface Window {
    interlock?: DesktopBridge;
  }
}

export function desktopTransport(bridge: DesktopBridge): Transport {
  // The next `connect` ends this channel.
  const transport: Transport = { send: bridge.send, close() {} };
  bridge.connect(
    (message) => transport.onmessage?.(message),
    () => transport.onclose?.(),
  );
  return transport;
}

const post = (path: string) =>
  fetch(path, { method: 'POST', headers: { Authorization: `Bearer ${location.hash.slice(1)}` } });

/** Why this page does not reach the program that served it. */
export async function whyCutOff(): Promise<Outage> {
  if (!/^#\w+$/.test(location.hash)) return { kind: 'no token' };
  const response = await post('/token').catch(() => undefined);
  return { kind: !response ? 'console ended' : response.ok ? 'host gone' : 'wrong token' };
}

export function browserTransport(): Promise<Transport> {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(`ws://${location.host}/operator`, location.hash.slice(1));
    const transport: Transport = {
      send: (message) => socket.send(JSON.stringify(message)),
      close: () => socket.close(),
    };
    socket.onopen = () => resolve(transport);
    socket.onerror = reject;
    socket.onmessage = ({ data }) => transport.onmessage?.(JSON.parse(data));
    socket.onclose = () => transport.onclose?.();
  });
}

/** Stop has a channel of its own, which needs no host. */
export async function postStop(): Promise<StopOutcome> {
  if (window.interlock) return window.interlock.stop();
  const response = await post('/stop');
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}
