import { askCell } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { useAnswer } from '../ui/hooks.ts';

/** The cell's cameras. `revision` is undefined until the cell has loaded. */
export function useCameras() {
  const revision = useHost(({ model, state }) => model && `${state?.cellRevision}`);
  const { value: cameras, problem } = useAnswer(revision, () => askCell({ command: 'cameras' }));
  return { revision, cameras, problem };
}
