const FOLDERS = ['electron', 'cli', 'renderer', 'proxy', 'servers', 'agent', 'common', 'test'];

/** A folder may import itself and `common`, and of the other folders only what `allowed` names. */
const layer = (folder, allowed = []) => ({
  name: `${folder}-imports`,
  severity: 'error',
  from: { path: `^${folder}/` },
  to: { path: `^(${FOLDERS.join('|')})/`, pathNot: `^(${[folder, 'common', ...allowed].join('|')})/` },
});

/** The parts of a folder, lowest first. Each imports only those before it. */
const PARTS = {
  servers: 'contract model planning drivers vision control mcp',
  proxy: `contract guard store patterns config revisions transports client approval audit timeline policy pins operators relay
    connect gateway host console assurance`,
};

const oneWay = ([folder, list]) => {
  const parts = list.split(/\s+/);
  return parts.map((part, index) => ({
    name: `${folder}-${part}-imports-downward`,
    severity: 'error',
    from: { path: `^${folder}/${part}/` },
    to: { path: `^${folder}/`, pathNot: `^${folder}/(${parts.slice(0, index + 1).join('|')})/` },
  }));
};

module.exports = {
  forbidden: [
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    ...Object.entries(PARTS).flatMap(oneWay),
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
      name: 'the-page-takes-only-what-needs-no-node',
      severity: 'error',
      from: { path: '^(renderer|proxy/contract|servers/contract)/' },
      to: { path: '^common/', pathNot: '^common/(stop|agent)\\.ts', dependencyTypesNot: ['type-only'] },
    },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
