import { Agent } from '../agent/Agent.tsx';
import { useOpenCard } from '../approvals/selection.ts';
import { Assurance } from '../assurance/Assurance.tsx';
import { Audit } from '../audit/Audit.tsx';
import { useTimeline } from '../audit/store.ts';
import { Cameras } from '../cameras/Cameras.tsx';
import { Config } from '../config/Config.tsx';
import { Connect } from '../connect/Connect.tsx';
import { Grants } from '../grants/Grants.tsx';
import { Guide } from '../guide/Guide.tsx';
import { useHost } from '../host/stores.ts';
import { Layout } from '../layout/Layout.tsx';
import { Limits } from '../layout/Limits.tsx';
import { useShownMove } from '../scene/staging.ts';
import { Teach } from '../teach/Teach.tsx';
import { Tools } from '../tools/Tools.tsx';
import { Guarded } from './Guarded.tsx';
import { type Tab, useTab } from './open-tab.ts';

const VIEWS = { Teach, Agent, Cameras, Grants, Audit, Tools, Assurance, Guide, Layout, Limits, Connect, Config };
/** These are read or filled in at length. */
const PAGES: Tab[] = ['Tools', 'Assurance', 'Guide', 'Limits', 'Connect', 'Config'];

/** How the window is shared. A request that is open always gets its column, and a move its stage. */
function useArrangement(tab: Tab): string {
  const staged = useShownMove() !== undefined;
  const reviewing = useTimeline(({ reviewing }) => reviewing) && tab === 'Audit';
  const hasCell = useHost(({ state }) => state?.hasCell);
  const idle = useOpenCard(({ approval }) => approval === undefined) && hasCell;
  const isPage = reviewing || PAGES.includes(tab);
  if (idle && isPage) return 'page';
  if (idle && (tab === 'Layout' || tab === 'Teach')) return 'beside';
  if ((isPage || tab === 'Cameras' || tab === 'Agent') && !staged) return 'roomy';
  return ['Agent', 'Teach', 'Layout'].includes(tab) ? 'half' : '';
}

export function Panel() {
  const tab = useTab(({ tab }) => tab);
  const View = VIEWS[tab];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and so must take the keyboard
    <div key={tab} className={`panel ${useArrangement(tab)}`} role="tabpanel" aria-label={tab} tabIndex={0}>
      <Guarded>
        <View />
      </Guarded>
    </div>
  );
}
