// Written by snake-arena export: entry $ of the two-snake contest, played by a neural network.
//
// The network has @WEIGHT_COUNT@ weights and learned from @STEPS@ moves. For each move, this file
//   1. reads the board, and works out what the interface hides (read_board$, remember$);
//   2. turns the board so that the snake heads up (face_up$);
//   3. lists the facts that are true of it, such as "food lies two cells ahead" (observe$);
//   4. lets the network score the eight directions from those facts (score_moves$);
//   5. plays the safe direction with the highest score (machine_move$).
//
// A whole class is compiled into one program, so every global name ends in the entry's number.
#ifndef MACHINE_H$
#define MACHINE_H$

#include "snake.h"

// ---- The rules -----------------------------------------------------------------------------

const int START_LENGTH$ = @START_LENGTH@;
const int SPEED_ROUNDS$ = @SPEED_ROUNDS@;
const int IDLE_LIMIT$ = @IDLE_LIMIT@;

// The framework's second version raises its counters before each snake's turn, and the first once a
// round. This is the version that we expect, until the pace of the speed counter shows which it is.
static bool counts_turns$ = @COUNTS_TURNS@;

// What gp.panel holds.
enum { FOOD$ = 1, OBSTACLE$, SPEED_PROP$, STAR$ };

// A cell of the board, or the way from one cell to another.
struct Cell$ {
    int row, column;
};

// Directions 0 to 7: down, right, left, up, down-right, up-right, up-left, down-left.
const Cell$ STEPS$[8] = {{1, 0}, {0, 1}, {0, -1}, {-1, 0}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
enum { DOWN$, RIGHT$, LEFT$, UP$, DOWN_RIGHT$, UP_RIGHT$ };

static Cell$ cell$(int row, int column) {
    Cell$ made = {row, column};
    return made;
}

static Cell$ moved$(Cell$ from, Cell$ way) {
    return cell$(from.row + way.row, from.column + way.column);
}

static Cell$ way$(Cell$ from, Cell$ to) {
    return cell$(to.row - from.row, to.column - from.column);
}

static bool same$(Cell$ one, Cell$ other) {
    return one.row == other.row && one.column == other.column;
}

static int direction_of$(Cell$ step) {
    int direction = 0;
    while (direction < 7 && !same$(STEPS$[direction], step)) direction++;
    return direction;
}

static int clamp$(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

// The moves from one cell to another on an empty board.
static int distance$(Cell$ from, Cell$ to, bool has_star) {
    int rows = abs(to.row - from.row), columns = abs(to.column - from.column);
    return !has_star ? rows + columns : rows > columns ? rows : columns;
}

struct Snake$ {
    Cell$ cells[100];  // head first
    Cell$ head, tail;
    int length;
    bool has_star;
};

struct Board$ {
    const GamePanel *game;
    int rows, columns;
    int seat;  // ours: 0 is white, which moves first, and 1 is pink
    Snake$ own, other;
};

// The interface counts a snake's cells from 1, and gives a column as twice its number.
static void read_snake$(Snake$ &snake, const point *cells, int length, bool has_star) {
    for (int i = 0; i < length; i++) snake.cells[i] = cell$(cells[i + 1].x, cells[i + 1].y / 2);
    snake.head = snake.cells[0];
    snake.tail = snake.cells[length - 1];
    snake.length = length;
    snake.has_star = has_star;
}

static void read_board$(Board$ &board, point snake[5][100], int len[5], int t,
                        const GamePanel &gp) {
    board.game = &gp;
    board.rows = gp.n;
    board.columns = gp.m / 2;
    board.seat = t;
    read_snake$(board.own, snake[t], len[t], gp.obliqueowner[t] != 0);
    read_snake$(board.other, snake[1 - t], len[1 - t], gp.obliqueowner[1 - t] != 0);
}

// What lies on a cell; the wall counts as obstacles. Items are read from gp.panel alone, since
// the lists in gp keep eaten items and differ between the two versions of the framework.
static int item_at$(const Board$ &board, Cell$ at) {
    if (at.row < 1 || at.row > board.rows || at.column < 1 || at.column > board.columns) {
        return OBSTACLE$;
    }
    return board.game->panel[at.row][2 * at.column];
}

// Whether one of the first `count` cells of a snake is `at`.
static bool covers$(const Snake$ &snake, int count, Cell$ at) {
    for (int i = 0; i < count; i++) {
        if (same$(snake.cells[i], at)) return true;
    }
    return false;
}

// Our own tail moves away as we move, so it blocks nothing.
static bool is_blocked$(const Board$ &board, Cell$ at) {
    return item_at$(board, at) == OBSTACLE$ || covers$(board.own, board.own.length - 1, at) ||
           covers$(board.other, board.other.length, at);
}

static bool is_safe$(const Board$ &board, int direction) {
    Cell$ head = board.own.head, step = STEPS$[direction];
    bool is_diagonal = direction >= DOWN_RIGHT$;
    Cell$ sideways = moved$(head, cell$(0, step.column));
    // Without a star, a snake that asks for a diagonal goes sideways.
    if (is_diagonal && !board.own.has_star) return !is_blocked$(board, sideways);
    if (is_blocked$(board, moved$(head, step))) return false;
    // A diagonal cannot squeeze between two blocked cells.
    return !is_diagonal || !is_blocked$(board, sideways) ||
           !is_blocked$(board, moved$(head, cell$(step.row, 0)));
}

// ---- What the interface hides --------------------------------------------------------------

struct Memory$ {
    Cell$ own_head, other_head;
    int own_length, other_length;
    int speed_owner, speed_counter;
    int idle_rounds;      // the rounds begun since food was last eaten
    int ate_last;         // the seat that ate it
    int idle;             // the framework's idle counter
    bool is_second_move;  // of a turn at double speed
};

// One for each seat, so that the entry can play against itself.
static Memory$ memories$[2];

// Compares the board with the one that we saw last, to keep the idle counter.
static const Memory$ &remember$(const Board$ &board) {
    Memory$ &last = memories$[board.seat];
    const Snake$ &own = board.own, &other = board.other;

    // Globals outlive a game. In the same game we have made one move, and they at most two.
    bool is_same_game = same$(own.cells[1], last.own_head) && covers$(other, 3, last.other_head) &&
                        own.length >= last.own_length && other.length >= last.other_length;
    if (!is_same_game) {
        last.own_length = last.other_length = START_LENGTH$;
        last.idle_rounds = 0;
        last.ate_last = 1;
    }
    last.is_second_move = is_same_game && same$(other.head, last.other_head);

    const GamePanel &game = *board.game;
    if (is_same_game && !last.is_second_move && game.speedowner >= 0) {
        if (game.speedowner == last.speed_owner) {
            counts_turns$ = game.step_speed - last.speed_counter == 2;
        } else if (game.speedowner == board.seat) {
            counts_turns$ = game.step_speed == 2;
        } else if (board.seat == 1) {
            counts_turns$ = game.step_speed == 1;
        }
    }

    // What happened since, in order. A round begins after pink's turn and before white's.
    bool we_ate = own.length > last.own_length, they_ate = other.length > last.other_length;
    if (we_ate || (they_ate && board.seat == 0)) last.idle_rounds = 0;
    if (!last.is_second_move) last.idle_rounds++;
    if (they_ate && board.seat == 1) last.idle_rounds = 0;
    if (we_ate || they_ate) last.ate_last = they_ate ? 1 - board.seat : board.seat;
    int idle_turns = 2 * last.idle_rounds + board.seat - last.ate_last;
    last.idle = counts_turns$ ? idle_turns : last.idle_rounds;

    last.speed_owner = game.speedowner;
    last.speed_counter = game.step_speed;
    last.own_head = own.head;
    last.other_head = other.head;
    last.own_length = own.length;
    last.other_length = other.length;
    return last;
}

// The rounds begun since the speed prop was eaten, while a snake holds it.
static int speed_rounds$(const Board$ &board) {
    int counter = board.game->step_speed;
    return counts_turns$ ? (counter + board.game->speedowner - board.seat) / 2 : counter;
}

// The coming rounds that a seat will play at double speed.
static int speed_left$(const Board$ &board, int seat) {
    return board.game->speedowner == seat ? SPEED_ROUNDS$ - speed_rounds$(board) : 0;
}

// Whether a seat moves twice in this round. The prop works from the round after it is eaten.
static bool is_doubled$(const Board$ &board, int seat) {
    return board.game->speedowner == seat && speed_rounds$(board) > 0;
}
