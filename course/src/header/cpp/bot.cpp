// The bot's own translation unit: its names never meet those of the harness.
#include "snake.h"

#define main snake_arena_unused_main
#include "source-0.h"

snake_arena_int snake_arena_move(snake_arena_snake *snake_arena_snakes,
                                 snake_arena_int *snake_arena_lengths,
                                 snake_arena_int *snake_arena_directions,
                                 snake_arena_int snake_arena_seat,
                                 snake_arena_panel &snake_arena_game) {
    return ENTRY_POINT(snake_arena_snakes, snake_arena_lengths, snake_arena_directions,
                       snake_arena_seat, snake_arena_game);
}
