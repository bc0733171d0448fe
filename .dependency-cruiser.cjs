const FOLDERS = ['electron', 'cli', 'renderer', 'proxy', 'servers', 'agent', 'common', 'test'];

/** A folder may import itself and `common`, and of the other folders only what `allowed` names. */
const layer = (folder, allowed = []) => ({
  name: `${folder}-imports`,
  severity: 'error',
  from: { path: `^${folder}/` },
  to: { path: `^(${FOLDERS.join('|')})/`, pathNot: `^(${[folder, 'common', ...allowed].join('|')})/` },
});

module.exports = {
  forbidden: [
    layer('electron', ['proxy', 'servers', 'agent']),
    layer('cli', ['proxy', 'servers', 'agent']),
    layer('renderer', ['proxy/contract', 'servers/contract']),
    layer('proxy'),
    layer('servers'),
    layer('agent'),
    layer('common'),
    layer('proxy/contract'),
    layer('servers/contract'),
    {
      name: 'only-the-shell-imports-electron',
      severity: 'error',
      from: { pathNot: '^(electron|test)/' },
      to: { path: 'node_modules/electron/' },
    },
    {
      name: 'the-page-has-no-node',
      severity: 'error',
      from: { path: '^(renderer|proxy/contract|servers/contract)/' },
      to: { dependencyTypes: ['core'], dependencyTypesNot: ['type-only'] },
    },
    {
      name: 'the-page-takes-only-the-words-of-a-stop',
      severity: 'error',
      from: { path: '^(renderer|proxy/contract|servers/contract)/' },
      to: { path: '^common/', pathNot: '^common/stop\\.ts', dependencyTypesNot: ['type-only'] },
    },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
