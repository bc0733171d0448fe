import type { Owner } from '../../control/offers.ts';
import type { Station } from '../../control/station.ts';
import { deviceServer } from '../device-server.ts';
import { prompts } from './prompts.ts';
import { armTools, loaded, readState, type Visit } from './tools.ts';

/** One client's view of the shared arm. */
export function armServer(station: Station, sight: Visit['sight'] = {}, owner: Owner = {}) {
  const visit: Visit = { owner, sight };
  let tools = armTools(station, visit);
  const revised = () => {
    tools = armTools(station, visit);
    server.sendToolListChanged().catch(() => {});
  };
  station.onrevised.add(revised);

  const resources = {
    'status://arm/current': {
      name: 'arm state',
      description: 'The same as get_current_pose. It can be subscribed to.',
      read: () => readState(station, visit),
      watch: (changed: () => void) => loaded(station).then(({ cell, watchState }) => watchState(cell, changed)),
    },
    'status://arm/cell': {
      name: 'limits and layout',
      description:
        "The joints' ranges, the limits, the named poses, the workspace, the keep-out zones and the fixed obstacles, in degrees and metres.",
      read: () => loaded(station).then(({ cell, describeCell }) => describeCell(cell)),
    },
  };
  const closed = () => {
    station.onrevised.delete(revised);
    // A cell that was never asked for a preview is not loaded for this.
    if (!visit.hasOffers) return;
    station.cell().then(
      (cell) => cell.release(owner),
      () => {},
    );
  };
  const server = deviceServer(
    { name: 'interlock-arm', tools: () => tools, resources, prompts, closed },
    station.options.alone,
  );
  return server;
}
