
// Follows bot.cpp in a test build, which also asks the entry's check.
inline bool snake_arena_no_check(...) { return false; }

bool snake_arena_check(snake_arena_snake *snake_arena_snakes, snake_arena_int *snake_arena_lengths,
                       snake_arena_int snake_arena_seat, snake_arena_panel &snake_arena_game,
                       snake_arena_int snake_arena_direction) {
    return CHECK_POINT(snake_arena_snakes, snake_arena_lengths, snake_arena_seat, snake_arena_game,
                       snake_arena_direction);
}
