"""Makes a release's files for the platform that it runs on."""
