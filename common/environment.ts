/** What an outside program inherits: the variables that say how this machine is set up, and no credential. */
const INHERITED = new Set(
  [
    'HOME LOGNAME PATH SHELL TERM USER TMPDIR TMP TEMP LANG LANGUAGE TZ',
    // Windows
    'ALLUSERSPROFILE APPDATA COMMONPROGRAMFILES COMPUTERNAME COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA OS PATHEXT',
    'NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PSMODULEPATH',
    'SYSTEMDRIVE SYSTEMROOT USERDOMAIN USERNAME USERPROFILE WINDIR',
    // Browser servers open a window.
    'DISPLAY WAYLAND_DISPLAY XAUTHORITY',
    'XDG_CACHE_HOME XDG_CONFIG_DIRS XDG_CONFIG_HOME XDG_DATA_DIRS XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME',
    'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE',
    'HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY',
    // Where runtimes and their libraries are installed
    'LD_LIBRARY_PATH DYLD_LIBRARY_PATH NODE_PATH NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR PYENV_ROOT PYTHONHOME',
    'PYTHONPATH VIRTUAL_ENV CONDA_PREFIX JAVA_HOME DOTNET_ROOT GOPATH GOROOT CARGO_HOME RUSTUP_HOME',
    // Without these a server would fall back to a default, and so reach another daemon or another robot.
    'DOCKER_HOST DOCKER_CONTEXT ROS_DOMAIN_ID ROS_MASTER_URI ROS_IP ROS_HOSTNAME ROS_NAMESPACE ROS_LOCALHOST_ONLY',
    'ROS_AUTOMATIC_DISCOVERY_RANGE ROS_STATIC_PEERS ROS_DISCOVERY_SERVER ROS_DISTRO ROS_VERSION ROS_PACKAGE_PATH',
    'AMENT_PREFIX_PATH RMW_IMPLEMENTATION CYCLONEDDS_URI FASTRTPS_DEFAULT_PROFILES_FILE',
  ].flatMap((names) => names.split(' ')),
);

/** Listed one by one, since people pass secrets through SSH under other `LC_` names. */
const LOCALE = /^LC_(?:ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)$/;

const holdsLogin = (name: string, value: string) =>
  name.endsWith('_PROXY') ? value.includes('@') : /:\/\/[^/@]*:[^/@]*@/.test(value);

/** The environment to start an outside program with: the safe part of `parent`, and what its entry names. */
export function childEnvironment(parent: NodeJS.ProcessEnv, named: Record<string, string>): Record<string, string> {
  // Windows ignores letter case, and would keep only one of `Path` and `PATH`.
  const replaced = process.platform === 'win32' ? Object.keys(named).map((name) => name.toUpperCase()) : [];
  const base = Object.entries(parent).filter(([given, value]) => {
    const name = given.toUpperCase();
    const isListed = INHERITED.has(name) || LOCALE.test(name);
    return isListed && value !== undefined && !holdsLogin(name, value) && !replaced.includes(name);
  });
  return { ...(Object.fromEntries(base) as Record<string, string>), ...named };
}
