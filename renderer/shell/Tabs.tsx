import type { KeyboardEvent } from 'react';
import { useShallow } from 'zustand/shallow';
import type { ConsoleState } from '../../proxy/contract/operator.ts';
import { Agent } from '../agent/Agent.tsx';
import { useOpenCard } from '../approvals/selection.ts';
import { Assurance } from '../assurance/Assurance.tsx';
import { Audit } from '../audit/Audit.tsx';
import { useTimeline } from '../audit/store.ts';
import { Cameras } from '../cameras/Cameras.tsx';
import { Config } from '../config/Config.tsx';
import { Connect } from '../connect/Connect.tsx';
import { Grants } from '../grants/Grants.tsx';
import { useHost } from '../host/stores.ts';
import { Recovery } from '../recovery/Recovery.tsx';
import { useScene } from '../scene/staging.ts';
import { Tools } from '../tools/Tools.tsx';
import { chord } from '../ui/keys.ts';
import { Guarded } from './Guarded.tsx';
import { openTab, TABS, type Tab, useTab } from './open-tab.ts';

const VIEWS = { Audit, Tools, Grants, Recovery, Agent, Connect, Config, Assurance, Cameras };
/** These are read at length. They take room from the stage, unless a move is on it. */
const ROOMY: Tab[] = ['Tools', 'Connect', 'Config', 'Assurance', 'Cameras'];

/** How much waits for the operator under each tab. */
const dueIn = ({ pins, servers, config }: ConsoleState): Partial<Record<Tab, number>> => ({
  Tools:
    pins.filter(({ change }) => change && !change.keptBlocked).length + servers.filter(({ problem }) => problem).length,
  Config: config.edit ? 1 : 0,
});

export function Tabs() {
  const selected = useTab(({ tab }) => tab);
  const due = useHost(useShallow(({ state }) => (state ? dueIn(state) : {})));
  const staged = useScene() !== undefined;
  const reviewing = useTimeline(({ reviewing }) => reviewing) && selected === 'Audit';
  const hasCell = useHost(({ state }) => state?.hasCell);
  // An open card takes back the room that it is decided in, and keeps it when it expires.
  const idle = useOpenCard(({ approval }) => approval === undefined) && hasCell;
  const size = reviewing && idle ? 'full' : (reviewing || ROOMY.includes(selected)) && !staged ? 'roomy' : '';
  const View = VIEWS[selected];
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent) => {
    const here = TABS.indexOf(selected);
    const index = { ArrowLeft: here - 1, ArrowRight: (here + 1) % TABS.length, Home: 0, End: -1 }[key];
    const tab = index === undefined ? undefined : [...currentTarget.querySelectorAll('button')].at(index);
    tab?.focus();
    tab?.click();
  };
  return (
    <section className={`tabs ${size}`} aria-label="Views">
      <div role="tablist" onKeyDown={onKeyDown}>
        {TABS.map((name, index) => (
          <button
            key={name}
            type="button"
            role="tab"
            tabIndex={name === selected ? 0 : -1}
            aria-selected={name === selected}
            aria-keyshortcuts={chord(String(index + 1))}
            onClick={() => openTab(name)}
          >
            {name}
            {Boolean(due[name]) && (
              <span className="count" aria-hidden>
                {due[name]}
              </span>
            )}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and so must take the keyboard */}
      <div key={selected} role="tabpanel" aria-label={selected} tabIndex={0}>
        <Guarded>
          <View />
        </Guarded>
      </div>
    </section>
  );
}
