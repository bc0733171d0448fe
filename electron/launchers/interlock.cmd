@echo off
rem The installed app's command line. It runs on the app's own runtime, so it needs no Node.
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\..\interlock-cli.exe" "%~dp0..\app.asar\dist\interlock.cjs" %*
exit /b %errorlevel%
