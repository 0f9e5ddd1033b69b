// A starter entry: the safe move that ends nearest to a food.
//
// Copy it to machineN.h, and replace every 25 in it by N, your number in the class. The whole
// class is compiled into one program, so each global name must end in that number.
//
//     snake-arena check machine25.h
//     snake-arena eval machine25.h --vs greedy

#include "snake.h"

// Directions 0 to 7: down, right, left, up, down-right, up-right, up-left, down-left.
// x is the row and y is twice the column, so a step sideways changes y by 2.
const point STEPS25[8] = {{1, 0}, {0, 2}, {0, -2}, {-1, 0}, {1, 2}, {-1, 2}, {-1, -2}, {1, -2}};

// Whether the cell (x, y) would kill the snake in seat t.
bool is_blocked25(point snake[5][100], int len[5], int t, const GamePanel &gp, int x, int y) {
    if (x < 1 || x > gp.n || y < 2 || y > gp.m) return true;
    for (int seat = 0; seat < 2; seat++) {
        // A snake may follow its own tail.
        int last = seat == t ? len[seat] - 1 : len[seat];
        for (int i = 1; i <= last; i++) {
            if (snake[seat][i].x == x && snake[seat][i].y == y) return true;
        }
    }
    return gp.panel[x][y] == 2;
}

// Whether the snake in seat t survives a move. The contest relies on this, so keep it as it is.
bool check25(point snake[5][100], int len[5], int t, GamePanel gp, int direction) {
    point head = snake[t][1];
    int x = head.x + STEPS25[direction].x, y = head.y + STEPS25[direction].y;
    if (is_blocked25(snake, len, t, gp, x, y)) return false;
    // A diagonal cannot squeeze between two blocked cells.
    return direction < 4 || !is_blocked25(snake, len, t, gp, x, head.y) ||
           !is_blocked25(snake, len, t, gp, head.x, y);
}

// How bad it is to move the head to (x, y). Your ideas go here.
int cost25(const GamePanel &gp, int x, int y) {
    int nearest = 1000;
    for (int i = 0; i < gp.totalfoodnum; i++) {
        point food = gp.food[i];
        int distance = abs(food.x - x) + abs(food.y - y) / 2;
        // Eaten food keeps its place in the list, so ask the panel.
        if (gp.panel[food.x][food.y] == 1 && distance < nearest) nearest = distance;
    }
    return nearest;
}

int machine_move25(point snake[5][100], int len[5], int direct[5], int t, GamePanel gp) {
    point head = snake[t][1];
    int best = direct[t], least = 1000000;
    // Diagonals need a star.
    for (int direction = 0; direction < (gp.obliqueowner[t] ? 8 : 4); direction++) {
        if (!check25(snake, len, t, gp, direction)) continue;
        int cost = cost25(gp, head.x + STEPS25[direction].x, head.y + STEPS25[direction].y);
        if (cost < least) {
            best = direction;
            least = cost;
        }
    }
    return best;
}
