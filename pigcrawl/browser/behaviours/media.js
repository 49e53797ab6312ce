const played = new WeakSet();

/** Start the players that are new. Returns whether there was any. */
pig.play = () => {
    const players = all("video, audio").filter(player => !played.has(player));
    if (players.length) pig.prepare({keep: "nothing"});
    for (const player of players) {
        played.add(player);
        player.muted = true;
        player.play().catch(() => {});
    }
    return players.length > 0;
};
