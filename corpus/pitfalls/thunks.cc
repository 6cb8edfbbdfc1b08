// GCC gives a thunk lines but no function, and puts a local class's method inside the class.
struct First {
    virtual int first() const = 0;
};

struct Second {
    virtual int second() const = 0;
};

struct Both : First, Second {
    int first() const override;
    int second() const override; // mark: thunk
    int value;
};

int Both::first() const
{
    return 1;
}

__attribute__((noinline)) int Both::second() const
{
    return value;
}

int main(int argc, char **)
{
    struct Local {
        __attribute__((noinline)) static int triple(int number)
        {
            return 3 * number; // mark: local
        }
    };
    // Only a class that has a sibling after it can be jumped over.
    struct Later {
        int value;
    } later = {argc};
    return Local::triple(later.value);
}
