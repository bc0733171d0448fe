import type { StopOutcome } from '../../common/stop.ts';
import type { Message } from './rpc.ts';

/** All that the desktop app's preload gives the page, as `window.interlock`. */
export interface DesktopBridge {
  /** Opens the operator channel, in place of any earlier one. */
  connect(onmessage: (message: Message) => void, onclose: () => void): void;
  send(message: Message): void;
  /** Needs no host. */
  stop(): Promise<StopOutcome>;
}
