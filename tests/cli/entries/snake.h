// No more than the course's first framework promises, with the macros that get in an entry's way.
#ifndef SNAKE_H
#define SNAKE_H

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <math.h>

using namespace std;

struct point {
    int x, y;
};

struct GamePanel {
    int n, m, success_num, totalfoodnum, currentfoodnum;
    point food[20];
    int wallnum;
    point wall[20];
    int speednum;
    point speedprops;
    int speedowner, step_speed, obliquenum;
    point obliqueprops[2];
    int obliqueowner[5];
    int panel[50][100];
};

#define min @
#define max @
#define near @
#define far @
#define small @
#define retr @
#define cls @

#endif
