import { chromium } from 'playwright-core';
import which from 'which';

/** The Chromium that is on PATH, or in CHROMIUM. It asks nothing of the network by itself. */
export function openBrowser() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? which.sync('chromium'),
    args: ['--disable-gpu', '--disable-quic', '--disable-sync'],
  });
}
