import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { ClientId } from '../contract/connect.ts';

export interface KnownClient {
  label: string;
  /** Its config for all of the user's projects. */
  file(): string;
  /** The key of its table of servers. */
  table: string;
  /** What it needs in an entry besides the command. */
  extra?: object;
  /** Whether it fills in `${…}` in an entry, and a leading `~`. Otherwise the server gets them as they are. */
  fillsVariables?: boolean;
  fillsTilde?: boolean;
}

function appData(): string {
  if (process.platform === 'win32') return process.env.APPDATA ?? join(homedir(), 'AppData', 'Roaming');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  return process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
}

/** The MSIX build on Windows reads a copy of the roaming folder inside its package. */
function claudeDesktopFolder(): string {
  const packages = process.platform === 'win32' ? join(process.env.LOCALAPPDATA ?? '', 'Packages') : '';
  const msix = existsSync(packages) && readdirSync(packages).find((name) => name.startsWith('Claude_'));
  return join(msix ? join(packages, msix, 'LocalCache', 'Roaming') : appData(), 'Claude');
}

/** The project that a file such as `.mcp.json` or `.vscode/mcp.json` belongs to. */
export const projectOf = (path: string): string =>
  /^\.(?:vscode|cursor|codex)$/.test(basename(dirname(path))) ? dirname(dirname(path)) : dirname(path);

export const CLIENTS: Record<ClientId, KnownClient> = {
  'claude-desktop': {
    label: 'Claude Desktop',
    file: () => join(claudeDesktopFolder(), 'claude_desktop_config.json'),
    table: 'mcpServers',
  },
  'claude-code': {
    label: 'Claude Code',
    file: () => join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json'),
    table: 'mcpServers',
    extra: { type: 'stdio' },
    fillsVariables: true,
  },
  cursor: {
    label: 'Cursor',
    file: () => join(homedir(), '.cursor', 'mcp.json'),
    table: 'mcpServers',
    fillsVariables: true,
  },
  vscode: {
    label: 'VS Code',
    file: () => join(appData(), 'Code', 'User', 'mcp.json'),
    table: 'servers',
    fillsVariables: true,
    fillsTilde: true,
    extra: { type: 'stdio' },
  },
  codex: {
    label: 'Codex',
    file: () => join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml'),
    table: 'mcp_servers',
  },
};
