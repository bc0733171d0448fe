appId: dev.interlock.console
productName: Interlock
icon: dist/icons/app.png
directories: { output: release }
publish: null
files:
  - dist
  - assets
  - "!node_modules/better-sqlite3-node20"
  - "!node_modules/better-sqlite3/{deps,src}"
  - "!node_modules/@mujoco/mujoco/mt"
extraResources: [{ from: electron/launchers, to: bin }]
# SQLite ships prebuilt N-API binaries, which the system can load only from outside the archive.
npmRebuild: false
asarUnpack: ["**/*.node"]
electronFuses:
  runAsNode: true # the command line needs it
  enableCookieEncryption: true
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  resetAdHocDarwinSignature: true
afterSign: scripts/console-executable.mjs
# A deb must name a homepage, and the project has none.
extraMetadata: { homepage: "file:///opt/Interlock" }
linux:
  # Only the deb installs the AppArmor profile that Ubuntu 24.04 wants, and the .desktop file that Wayland's shortcuts need.
  # Not an AppImage, whose path changes with each run: clients' configs name the executable.
  target: [deb, tar.gz]
  executableName: interlock-console
  syncDesktopName: true
  category: Science
  # Desktops look for no icon as large as the PNG.
  icon: assets/icon.svg
  maintainer: The Interlock project
deb:
  # The default list lacks the last two, without which Electron does not start.
  depends:
    [
      libgtk-3-0,
      libnotify4,
      libnss3,
      libxss1,
      libxtst6,
      xdg-utils,
      libatspi2.0-0,
      libuuid1,
      libsecret-1-0,
      libgbm1,
      "libasound2t64 | libasound2",
    ]
mac:
  target: [dmg]
  category: public.app-category.developer-tools
  extendInfo:
    # Without these, macOS refuses and does not ask.
    NSLocalNetworkUsageDescription: Interlock connects to the robots, cameras and servers that your config names.
    NSCameraUsageDescription: Interlock takes pictures with the cameras that your config names.
win: { target: [nsis] }
