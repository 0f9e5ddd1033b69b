// ---- The view ------------------------------------------------------------------------------

const bool TURNS_VIEW$ = @TURNS_VIEW@, SEES_RACE$ = @SEES_RACE@;

// One of the eight ways to turn and mirror the board.
struct View$ {
    bool transposes, flips_rows, flips_columns;
};

// Where a way on the board points in the view.
static Cell$ turned$(View$ view, Cell$ way) {
    if (view.transposes) way = cell$(way.column, way.row);
    if (view.flips_rows) way.row = -way.row;
    if (view.flips_columns) way.column = -way.column;
    return way;
}

// The direction of the board that a direction of the view stands for.
static int board_direction$(View$ view, int seen) {
    int direction = 0;
    while (!same$(turned$(view, STEPS$[direction]), STEPS$[seen])) direction++;
    return direction;
}

// The view in which the snake heads up (up-right after a diagonal) and its body bends to the
// right. What the network has learned of one position then serves for eight.
static View$ face_up$(const Snake$ &snake) {
    View$ view = {false, false, false};
    if (!TURNS_VIEW$) return view;
    Cell$ heading = way$(snake.cells[1], snake.head);
    int leftward = 0;
    for (int i = 0; i < snake.length && leftward == 0; i++) {
        Cell$ body = way$(snake.head, snake.cells[i]);
        leftward = heading.row * body.column - heading.column * body.row;
    }
    for (int choice = 0; choice < 8; choice++) {
        view.transposes = (choice & 4) != 0;
        view.flips_rows = (choice & 2) != 0;
        view.flips_columns = (choice & 1) != 0;
        bool mirrors = (view.transposes != view.flips_rows) != view.flips_columns;
        int seen = direction_of$(turned$(view, heading));
        if ((seen == UP$ || seen == UP_RIGHT$) && mirrors == (leftward > 0)) break;
    }
    return view;
}

// ---- The facts that the network is told ----------------------------------------------------

// Every fact that could be true has a number, from 1. This lists those that are true.
struct Facts$ {
    int numbers[200];
    int count;
    int first;  // the first number of the group of facts that is being written
};

static void begin_facts$(Facts$ &facts) {
    facts.count = 0;
    facts.first = 1;
}

static void add_fact$(Facts$ &facts, int place_in_group) {
    facts.numbers[facts.count++] = facts.first + place_in_group;
}

// A group with one fact for each value from low to high. A value beyond counts as the nearer end.
static void add_value$(Facts$ &facts, int value, int low, int high) {
    add_fact$(facts, clamp$(value, low, high) - low);
    facts.first += high - low + 1;
}

// The squares round the head, by their radius, in which cells are told one by one.
const int SIGHT$ = 5, TOUCH$ = 2;

// What a cell in sight holds. 0 to 7 are our own body, by the direction in which it follows.
enum { OWN_TAIL$ = 8, OTHER_BODY$, OTHER_HEAD$, OTHER_NECK$, OTHER_TAIL$, ITEMS$, CONTENTS$ = 17 };
// From ITEMS$ on come obstacle, food, speed prop and star. This gives that order for gp.panel.
const int ITEM_ORDER$[5] = {0, 1, 0, 2, 3};

static int square_size$(int radius) { return (2 * radius + 1) * (2 * radius + 1); }

// The number of a cell in a square round the head, row by row.
static int square_place$(int radius, Cell$ seen) {
    return (seen.row + radius) * (2 * radius + 1) + seen.column + radius;
}

static void add_content$(Facts$ &facts, Cell$ seen, int content) {
    if (abs(seen.row) > SIGHT$ || abs(seen.column) > SIGHT$) return;
    add_fact$(facts, square_place$(SIGHT$, seen) * CONTENTS$ + content);
}

// Food or a prop.
struct Item$ {
    Cell$ at, seen;
    int kind;  // 0 food, 1 speed prop, 2 star
    int distance;
};

const int MOST_ITEMS$ = 32, MOST_TOKENS$ = 16;

// The network's input.
struct Observation$ {
    View$ view;
    Item$ items[MOST_ITEMS$];  // the nearest first
    int item_count, food_count;
    bool has_obstacles;
    Facts$ facts;
    Facts$ tokens[MOST_TOKENS$];  // a token is the facts of one item
    int token_count;
};

static bool comes_before$(const Item$ &one, const Item$ &other) {
    if (one.distance != other.distance) return one.distance < other.distance;
    if (one.seen.row != other.seen.row) return one.seen.row < other.seen.row;
    return one.seen.column < other.seen.column;
}

// Finds everything that lies on the board, and tells of what is in sight.
static void observe_items$(Observation$ &out, const Board$ &board) {
    out.item_count = out.food_count = 0;
    out.has_obstacles = false;
    for (int row = 1; row <= board.rows; row++) {
        for (int column = 1; column <= board.columns; column++) {
            int mark = board.game->panel[row][2 * column];
            if (mark < FOOD$ || mark > STAR$) continue;
            Item$ item;
            item.at = cell$(row, column);
            item.seen = turned$(out.view, way$(board.own.head, item.at));
            item.kind = ITEM_ORDER$[mark] - 1;
            item.distance = distance$(board.own.head, item.at, board.own.has_star);
            add_content$(out.facts, item.seen, ITEMS$ + ITEM_ORDER$[mark]);
            if (mark == FOOD$) out.food_count++;
            if (mark == OBSTACLE$) {
                out.has_obstacles = true;
            } else if (out.item_count < MOST_ITEMS$) {
                // Insertion sort.
                int place = out.item_count++;
                for (; place > 0 && comes_before$(item, out.items[place - 1]); place--) {
                    out.items[place] = out.items[place - 1];
                }
                out.items[place] = item;
            }
        }
    }
}

// What each cell in sight holds, then which cells within touch are taken, then the walls.
static void observe_cells$(Observation$ &out, const Board$ &board) {
    const Snake$ &own = board.own, &other = board.other;
    Facts$ &facts = out.facts;
    for (int i = 1; i < own.length; i++) {
        int follows = direction_of$(turned$(out.view, way$(own.cells[i], own.cells[i - 1])));
        add_content$(facts, turned$(out.view, way$(own.head, own.cells[i])), follows);
    }
    add_content$(facts, turned$(out.view, way$(own.head, own.tail)), OWN_TAIL$);
    for (int i = 0; i < other.length; i++) {
        int part = i == 0 ? OTHER_HEAD$ : i == 1 ? OTHER_NECK$ : OTHER_BODY$;
        if (i == other.length - 1) part = OTHER_TAIL$;
        add_content$(facts, turned$(out.view, way$(own.head, other.cells[i])), part);
    }
    observe_items$(out, board);
    facts.first += square_size$(SIGHT$) * CONTENTS$;

    for (int down = -TOUCH$; down <= TOUCH$; down++) {
        for (int right = -TOUCH$; right <= TOUCH$; right++) {
            Cell$ way = cell$(down, right), at = moved$(own.head, way);
            if (!same$(at, own.head) && (is_blocked$(board, at) || same$(at, own.tail))) {
                add_fact$(facts, square_place$(TOUCH$, turned$(out.view, way)));
            }
        }
    }
    facts.first += square_size$(TOUCH$);

    int to_wall[4] = {board.rows - own.head.row, board.columns - own.head.column,
                      own.head.column - 1, own.head.row - 1};
    for (int seen = DOWN$; seen <= UP$; seen++) {
        add_value$(facts, to_wall[board_direction$(out.view, seen)], 0, 15);
    }
}

static int four_bits$(bool eight, bool four, bool two, bool one) {
    return (eight ? 8 : 0) + (four ? 4 : 0) + (two ? 2 : 0) + (one ? 1 : 0);
}

// Places that may be out of sight, the score, and the clocks.
static void observe_counters$(Observation$ &out, const Board$ &board, const Memory$ &memory) {
    const Snake$ &own = board.own, &other = board.other;
    const GamePanel &game = *board.game;
    Facts$ &facts = out.facts;

    Cell$ other_head = turned$(out.view, way$(own.head, other.head));
    Cell$ own_tail = turned$(out.view, way$(own.head, own.tail));
    add_value$(facts, other_head.row, -20, 20);
    add_value$(facts, other_head.column, -20, 20);
    add_value$(facts, direction_of$(turned$(out.view, way$(other.cells[1], other.head))), 0, 7);
    add_value$(facts, distance$(other.head, other.tail, other.has_star), 1, 8);
    add_value$(facts, own_tail.row, -12, 12);
    add_value$(facts, own_tail.column, -12, 12);

    int lead = own.length - other.length, winning_length = START_LENGTH$ + game.success_num;
    add_value$(facts, own.length, 3, 38);
    add_value$(facts, winning_length - own.length, 1, 12);
    add_value$(facts, winning_length - other.length, 1, 35);
    add_value$(facts, lead, -10, 10);
    add_value$(facts, out.food_count, 0, 10);
    // Who would lead if the other ate all that is left: it tells when to ring a food and wait.
    add_value$(facts, lead - out.food_count, -10, 3);
    add_value$(facts, -lead - out.food_count, -10, 3);
    // Only a snake of even length, or one with a star, can close a ring.
    bool is_odd = own.length % 2 == 1, other_is_odd = other.length % 2 == 1;
    add_value$(facts, four_bits$(is_odd, own.has_star, other_is_odd, other.has_star), 0, 15);

    int own_speed = speed_left$(board, board.seat);
    int other_speed = speed_left$(board, 1 - board.seat);
    add_value$(facts, (own_speed + 7) / 8 - (other_speed + 7) / 8, -7, 7);
    add_value$(facts, (IDLE_LIMIT$ - memory.idle) / 12, 0, 16);
    // Pink's next turn is in this round, and white's in the next.
    bool is_pink = board.seat == 1;
    bool moves_again = is_doubled$(board, board.seat) && !memory.is_second_move;
    bool other_moves_twice = is_pink ? other_speed > 0 : is_doubled$(board, 1);
    int turn = four_bits$(moves_again, other_moves_twice, out.has_obstacles, is_pink);
    add_value$(facts, turn, 0, 15);
}

// Where an item is, who is nearer to it, and how much food lies round it.
static void observe_token$(Facts$ &token, const Item$ &item, const Observation$ &all,
                           const Board$ &board) {
    int next_food = 20, neighbours = 0;
    for (int i = 0; i < all.item_count; i++) {
        int apart = distance$(item.at, all.items[i].at, false);
        if (all.items[i].kind != 0 || apart == 0) continue;
        if (apart < next_food) next_food = apart;
        if (apart <= 8) neighbours++;
    }
    int other_distance = distance$(board.other.head, item.at, board.other.has_star);
    int holder = board.game->speedowner, pace = holder < 0 ? 0 : holder == board.seat ? 1 : 2;
    int lead = clamp$(board.own.length - board.other.length, -3, 3);
    Cell$ in_sight = cell$(clamp$(item.seen.row, -SIGHT$, SIGHT$),
                           clamp$(item.seen.column, -SIGHT$, SIGHT$));

    begin_facts$(token);
    add_value$(token, item.seen.row, -20, 20);
    add_value$(token, item.seen.column, -20, 20);
    add_value$(token, square_place$(SIGHT$, in_sight), 0, square_size$(SIGHT$) - 1);
    add_value$(token, item.distance, 1, 40);
    add_value$(token, other_distance, 1, 40);
    add_value$(token, other_distance - item.distance, -16, 16);
    add_value$(token, 3 * item.kind + pace, 0, 8);
    add_value$(token, next_food, 1, 20);
    add_value$(token, neighbours, 0, 5);
    add_value$(token, 7 * (lead + 3) + clamp$(all.food_count, 0, 6), 0, 48);
}

// The moves that a snake needs to the item `to`, with a stop at the item `stop`.
static int way_over$(const Snake$ &snake, const Item$ &stop, const Item$ &to) {
    return distance$(snake.head, stop.at, snake.has_star) + distance$(stop.at, to.at, snake.has_star);
}

// The moves that a snake needs to each token's item: straight, and over its nearest item.
struct Runner$ {
    int distances[MOST_TOKENS$], detours[MOST_TOKENS$];
};

static void measure$(Runner$ &runner, const Snake$ &snake, const Observation$ &all) {
    int nearest = 0;
    for (int i = 0; i < all.token_count; i++) {
        runner.distances[i] = distance$(snake.head, all.items[i].at, snake.has_star);
        if (runner.distances[i] < runner.distances[nearest]) nearest = i;
    }
    for (int to = 0; to < all.token_count; to++) {
        runner.detours[to] = way_over$(snake, all.items[nearest], all.items[to]);
    }
}

// How many of a snake's last moves in a row came closer to a cell.
static int approach$(const Snake$ &snake, Cell$ at) {
    int moves = 0;
    while (moves + 1 < snake.length && distance$(snake.cells[moves], at, snake.has_star) <
                                           distance$(snake.cells[moves + 1], at, snake.has_star)) {
        moves++;
    }
    return moves;
}

// Adds to each token what taking its item does to the race for the others.
static void observe_race$(Observation$ &out, const Board$ &board) {
    Runner$ own, other;
    measure$(own, board.own, out);
    measure$(other, board.other, out);
    for (int i = 0; i < out.token_count; i++) {
        int own_rank = 0, other_rank = 0, own_follow_ups = 0, other_follow_ups = 0;
        for (int to = 0; to < out.token_count; to++) {
            if (to == i) continue;
            own_rank += own.distances[to] < own.distances[i];
            other_rank += other.distances[to] < other.distances[i];
            own_follow_ups += way_over$(board.own, out.items[i], out.items[to]) < other.detours[to];
            other_follow_ups += way_over$(board.other, out.items[i], out.items[to]) < own.detours[to];
        }
        Facts$ &token = out.tokens[i];
        add_value$(token, 6 * clamp$(own_rank, 0, 5) + clamp$(other_rank, 0, 5), 0, 35);
        add_value$(token, approach$(board.other, out.items[i].at), 0, 4);
        add_value$(token, other.distances[i] - own.detours[i], -16, 16);
        add_value$(token, other.detours[i] - own.distances[i], -16, 16);
        add_value$(token, other.detours[i] - own.detours[i], -16, 16);
        add_value$(token, own_follow_ups, 0, 9);
        add_value$(token, other_follow_ups, 0, 9);
    }
}

static void observe$(Observation$ &out, const Board$ &board, const Memory$ &memory) {
    out.view = face_up$(board.own);
    begin_facts$(out.facts);
    observe_cells$(out, board);
    observe_counters$(out, board, memory);
    out.token_count = clamp$(out.item_count, 0, MOST_TOKENS$);
    for (int i = 0; i < out.token_count; i++) {
        observe_token$(out.tokens[i], out.items[i], out, board);
    }
    if (SEES_RACE$) observe_race$(out, board);
}
