/** The `RObot` section of ralph.yml, as far as the channel reads it. */
export interface RobotSettings {
  enabled: boolean;
  mode?: string | null | undefined;
  /** 0 waits for ever. */
  timeout_seconds?: number | null | undefined;
  checkin_interval_seconds?: number | null | undefined;
  telegram?:
    | {
        bot_token?: string | null | undefined;
        api_url?: string | null | undefined;
        /** False only sends, which leaves the bot's one listener to another member. */
        listen?: boolean | undefined;
        /** Who is heard in a group, by id or username. */
        allowed_users?: readonly (string | number)[] | undefined;
      }
    | null
    | undefined;
}
