import {
  Bot,
  Boxes,
  Camera,
  ClipboardCheck,
  FileCode,
  Gauge,
  KeyRound,
  ListChecks,
  Move3d,
  Plug,
  ScrollText,
  Wrench,
} from 'lucide-react';
import type { KeyboardEvent } from 'react';
import { useShallow } from 'zustand/shallow';
import type { ConsoleState } from '../../proxy/contract/operator.ts';
import { useHost } from '../host/stores.ts';
import { chord } from '../ui/input.ts';
import { ACTIVITIES, NUMBERED, openTab, TABS, type Tab, useTab } from './open-tab.ts';

const ICONS = {
  Teach: Move3d,
  Agent: Bot,
  Cameras: Camera,
  Grants: KeyRound,
  Audit: ScrollText,
  Tools: Wrench,
  Assurance: ClipboardCheck,
  Guide: ListChecks,
  Layout: Boxes,
  Limits: Gauge,
  Connect: Plug,
  Config: FileCode,
};

/** How much waits for the operator under each tab. */
const dueIn = ({ pins, servers, config }: ConsoleState): Partial<Record<Tab, number>> => ({
  Tools:
    pins.filter(({ change }) => change && !change.keptBlocked).length + servers.filter(({ problem }) => problem).length,
  Config: config.edit ? 1 : 0,
});

export function Rail() {
  const selected = useTab(({ tab }) => tab);
  const due = useHost(useShallow(({ state }) => (state ? dueIn(state) : {})));
  const onKeyDown = (event: KeyboardEvent) => {
    const here = TABS.indexOf(selected);
    const index = { ArrowUp: here - 1, ArrowDown: (here + 1) % TABS.length, Home: 0, End: -1 }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    const tab = [...event.currentTarget.querySelectorAll('button')].at(index);
    tab?.focus();
    tab?.click();
  };
  const tabOf = (name: Tab) => {
    const [Icon, number] = [ICONS[name], TABS.indexOf(name) + 1];
    return (
      <button
        key={name}
        type="button"
        role="tab"
        tabIndex={name === selected ? 0 : -1}
        aria-selected={name === selected}
        aria-keyshortcuts={number <= NUMBERED ? chord(String(number)) : undefined}
        onClick={() => openTab(name)}
      >
        <Icon />
        {name}
        {Boolean(due[name]) && (
          <span className="count" aria-hidden>
            {due[name]}
          </span>
        )}
      </button>
    );
  };
  return (
    <nav className="rail" aria-label="Views" onKeyDown={onKeyDown}>
      {Object.entries(ACTIVITIES).map(([activity, tabs]) => (
        <div key={activity} className="activity">
          <p className="caption" aria-hidden>
            {activity}
          </p>
          <div role="tablist" aria-label={activity} aria-orientation="vertical">
            {tabs.map(tabOf)}
          </div>
        </div>
      ))}
    </nav>
  );
}
