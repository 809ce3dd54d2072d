#include "kinds.h"
#define SQUARE(x) ((x)*(x))
#define TERMS 3 /* a comment
                   of two lines */
subroutine case_macros(n, a_values)
  integer n, i
  FLOAT a_values(n)
  do i = 1, n
#if defined(TERMS) && TERMS*2 > 5 && !defined OTHER
    a_values(i) = SQUARE(SQUARE(a_values(i)) + TERMS)  ! don't expand SQUARE( here
#elif TERMS
    this is no Fortran
#else
#error unreachable
#endif
  end do
end
