import { chromium } from 'playwright-core';
import which from 'which';

const FEATURES_OFF = [
  // Each window would start a renderer for its address bar, which takes a second.
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI',
  'SpareRendererForSitePerProcess',
  // Chromium takes only the last such list, so this repeats Playwright's.
  'AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay',
  'MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch',
  'SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning',
].join();

/** The Chromium that is on PATH, or in CHROMIUM. It asks nothing of the network by itself. */
export function openBrowser() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? which.sync('chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-sync',
      `--disable-features=${FEATURES_OFF}`,
    ],
  });
}
